// What a real Prometheus cannot be made to do on cue: proxies, overload and partial replies.
import { text } from 'node:stream/consumers';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { serveVictoriaMetrics, testsVictoriaMetrics } from '@forewarn/test/victoria-metrics.ts';
import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { createPrometheusClient } from '../src/index.ts';

const grid = { startSeconds: 1000, stepSeconds: 10, length: 3 };
const success = (values, extra = {}) =>
  JSON.stringify({ status: 'success', data: { result: [{ metric: {}, values }] }, ...extra });
const failure = (error) => JSON.stringify({ status: 'error', error });

function connect(access) {
  const warnings: string[] = [];
  const client = createPrometheusClient(access, {
    onWarning: (message) => warnings.push(message),
    retryDelaysMs: [0, 0, 0],
  });
  return {
    client,
    warnings,
    values: async (range = grid) => [...(await client.queryRange('up', range))[0]!.values],
  };
}

test('sends a bearer token under a path prefix, and passes on warnings', async () => {
  const url = await serveHttp(({ url, headers }, response) =>
    response.end(
      success(
        [
          [1000, '1.5'],
          [1020, '+Inf'],
        ],
        { warnings: [`PromQL info: ${url} ${headers.authorization === 'Bearer s3cret'} s3cret`] },
      ),
    ),
  );
  const { values, warnings } = connect({ url: `${url}/prom/?tenant=a`, token: 's3cret' });
  expect(await values()).toEqual([1.5, NaN, NaN]);
  expect(warnings).toEqual([
    'Prometheus warns: PromQL info: /prom/api/v1/query_range?tenant=a true ***',
  ]);
});

test("sends Mimir's tenant, asks for one that is missing, and hides it", async () => {
  const url = await serveHttp(({ headers }, response) => {
    const tenant = headers['x-scope-orgid'];
    if (tenant === 'a|b') response.end(success([[1000, '1']]));
    else
      response.writeHead(tenant ? 400 : 401).end(tenant ? failure(`bad ${tenant}`) : 'no org id\n');
  });
  const as = (tenant) => connect({ url, headers: { 'X-Scope-OrgID': tenant } }).values();
  expect(await as('a|b')).toEqual([1, NaN, NaN]);
  await expect(as('s3cret')).rejects.toThrow('(bad ***)');
  await expect(connect({ url }).values()).rejects.toThrow(/needs a tenant .*X-Scope-OrgID/);
});

test.each([
  [{ warnings: ['receive series from Addr: store-1:10901: rpc error: code = Unavailable'] }, true],
  [{ warnings: ['PromQL info: no counter', 'remote_read: context deadline exceeded'] }, true],
  [{ isPartial: true }, true],
  [{ isPartial: false, infos: ['PromQL info: metric might not be a counter'] }, false],
  [{ warnings: ['PromQL warning: bad bucket', '3 more warning annotations omitted'] }, false],
  [{ warnings: ['No StoreAPIs matched for this query'] }, false],
])('a reply with %j is partial: %s', async (extra, isPartial) => {
  let flawed = 1;
  const url = await serveHttp((_request, response) =>
    response.end(flawed-- > 0 ? success([[1000, '1']], extra) : success([[1000, '2']])),
  );
  expect((await connect({ url }).values())[0]).toBe(isPartial ? 2 : 1);
  flawed = Infinity;
  const outcome = await connect({ url }).values().catch(String);
  expect(/partial response/.test(String(outcome))).toBe(isPartial);
});

test.runIf(testsVictoriaMetrics)(
  'VictoriaMetrics gives the times asked for, and tells what it hides',
  async () => {
    const now = Math.floor(Date.now() / 1000);
    const url = await serveVictoriaMetrics(
      range(-2000, 300).map((t) => `up ${t} ${1000 * (now + t)}`),
    );
    const { client, values } = connect({ url });
    // Left to itself, it moves a range of 50 points or more to multiples of the step.
    const startSeconds = now - (now % 15) - 1807;
    expect(await values({ startSeconds, stepSeconds: 15, length: 60 })).toEqual(
      range(60).map((i) => startSeconds - now + 15 * i),
    );
    const askedSeconds = Date.now() / 1000;
    const visibleSeconds = await client.visibleUntil(askedSeconds, 5);
    expect(visibleSeconds).toBeGreaterThan(askedSeconds - 35);
    expect(visibleSeconds).toBeLessThanOrEqual(Date.now() / 1000 - 30);
    expect(await client.visibleUntil(now - 100, 5)).toBe(now - 100);
  },
);

test('asks again after 503, 429 and a broken connection', async () => {
  const statuses = [503, 429, 0, 200];
  const url = await serveHttp((_request, response) => {
    const status = statuses.shift();
    if (status) response.writeHead(status, { 'Retry-After': '0' }).end(success([[1010, '2']]));
    else response.destroy();
  });
  expect(await connect({ url }).values()).toEqual([NaN, 2, NaN]);
});

test.each([
  [503, 'busy', 4, /503 \(busy\)\. Try again/],
  [422, failure('bad s3cret'), 1, /422 \(bad \*\*\*\)\. Correct/],
  [404, '404 page not found', 1, /Check the address and its path/],
  [200, '{}', 1, /not a reply of Prometheus's API/],
])('a lasting %i is reported', async (status, body, attempts, message) => {
  let asked = 0;
  const url = await serveHttp((_request, response) => {
    asked++;
    response.writeHead(status).end(body);
  });
  await expect(connect({ url, token: 's3cret' }).values()).rejects.toThrow(message);
  expect(asked).toBe(attempts);
});

test.each([
  [422, 'query processing would load too many samples into memory in query execution'],
  [503, 'query timed out in expression evaluation'],
])('a range too heavy (%i) is halved, and each point is asked for once', async (status, error) => {
  const served: number[] = [];
  const url = await serveHttp(async (request, response) => {
    const form = new URLSearchParams(await text(request));
    const times: number[] = [];
    for (let t = Number(form.get('start')); t <= Number(form.get('end')); t += 10) times.push(t);
    if (times.length > 30) return response.writeHead(status).end(failure(error));
    served.push(...times);
    response.end(success(times.map((t) => [t, String(t)])));
  });
  const times = Array.from({ length: 101 }, (_, i) => 1000 + 10 * i);
  expect(await connect({ url }).values({ ...grid, length: 101 })).toEqual(times);
  expect(served).toEqual(times);
});

test('a redirect is not followed, and no message holds a secret', async () => {
  let reached = false;
  const other = await serveHttp((_request, response) => response.end(String((reached = true))));
  const origin = await serveHttp((_request, response) =>
    response.writeHead(307, { Location: `${other}/login?state=s3cret` }).end(),
  );
  const url = `${origin.replace('//', '//me:s3cret@')}?key=s3cret`;
  const { message } = await connect({ url })
    .values()
    .catch((error) => error);
  expect(message).toContain(`${origin} redirects to ${other}/login,`);
  expect([reached, message.includes('s3cret')]).toEqual([false, false]);
});

test.each([
  { url: 'me:s3cret@127.0.0.1' },
  { url: 'http://me:12/s3cret@127.0.0.1' },
  { url: 'http://127.0.0.1', token: 's3cret\r\nX: y' },
  { url: 'http://me:s3cret@127.0.0.1', token: 's3cret' },
  { url: 'http://127.0.0.1', password: 's3cret' },
  { url: 'http://127.0.0.1', headers: { 'X-Key': 's3cret\r\nX: y' } },
  { url: 'http://127.0.0.1', headers: { 'X-Key: s3cret': 'a' } },
  { url: 'http://127.0.0.1', headers: { 'X-Key': 's3cret', 'x-key': 's3cret' } },
  { url: 'http://127.0.0.1', headers: { 'Content-Length': 's3cret' } },
  { url: 'http://127.0.0.1', headers: { authorization: 's3cret' }, token: 's3cret' },
  { url: 'https://127.0.0.1', ca: 's3cret' },
])('%j is refused before any request, without being quoted', (access) => {
  expect(() => connect(access)).toThrow(
    expect.objectContaining({ name: 'InputError', message: expect.not.stringContaining('s3cret') }),
  );
});
