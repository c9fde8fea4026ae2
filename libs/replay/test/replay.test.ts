import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { writeCase } from '@forewarn/simulator';
import { readCase } from '@forewarn/telemetry';
import { folderWith } from '@forewarn/test/folders.ts';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { encodeBatch, otlpSender, sendPlayback, readPlayback } from '../src/index.ts';

const JSON_TYPE = { 'Content-Type': 'application/json' };
const sample = { service: 'carts', kind: 'cpu', timeSeconds: 1.7e9, value: 1 };

/** Answers as `replies` say, and after those writes each request to a file of its signal. */
async function receiver(replies = []) {
  const dir = folderWith();
  const arrivalsMs = [];
  const url = await serveHttp(async (request, response) => {
    const body = gunzipSync(await buffer(request));
    arrivalsMs.push(performance.now());
    if (replies.length > 0) return replies.shift()(response);
    appendFileSync(join(dir, `${request.url.split('/').at(-1)}.jsonl`), `${body}\n`);
    response.writeHead(200, JSON_TYPE).end('{}');
  });
  return { dir, arrivalsMs, ...otlpSender({ url, token: 'secret' }) };
}

test('what is sent reads back as the case does', async () => {
  const dir = folderWith();
  const fault = { service: 'payment', kind: 'growing-delay', harmful: true } as const;
  await writeCase(dir, { seed: 1, fault, beforeFaultSeconds: [30, 30], tracesPerSecond: 0.3 });
  const sent = await receiver();
  await sendPlayback(await readPlayback(dir, { batchSeconds: 60 }), sent.send, { speed: Infinity });
  const [{ recording }, original] = [await readCase(sent.dir), await readCase(dir)];
  expect(new Set(recording.series.map((series) => series.modality)).size).toBe(3);
  expect(recording).toEqual(original.recording);
});

test('records go in the order of their ends, at the pace asked, and never from the future', async () => {
  const dir = folderWith({
    'traces.csv':
      'service,start_time,duration_ms,span_id\nb,1700000301,1,late\na,1700000001,200000,long\na,1700000100,1,short\n',
  });
  const playback = await readPlayback(dir, { batchSeconds: 5 });
  const seen = [];
  const send = async ({ spans }) =>
    void seen.push(...spans.map((span) => ({ ...span, sentSeconds: Date.now() / 1000 })));
  const beganSeconds = Date.now() / 1000;
  const shiftSeconds = await sendPlayback(playback, send, { speed: 1000, now: true });
  expect(seen.map((span) => span.spanId)).toEqual(['short', 'long', 'late']);
  expect(seen[2].sentSeconds - beganSeconds).toBeGreaterThan(0.15);
  expect(shiftSeconds % 60).toBe(0);
  expect(seen[2].sentSeconds - seen[2].endSeconds).toBeGreaterThan(0);
  expect(seen[2].sentSeconds - seen[2].endSeconds).toBeLessThan(120);
});

test('a busy or restarting receiver is waited for, and what it rejects is counted', async () => {
  const partialSuccess = { rejectedDataPoints: '1', errorMessage: 'late' };
  const { send, delivery, arrivalsMs } = await receiver([
    (response) => response.writeHead(429, { 'Retry-After': '1' }).end(),
    (response) => response.destroy(),
    (response) => response.writeHead(200, JSON_TYPE).end(JSON.stringify({ partialSuccess })),
  ]);
  await send({ samples: [sample, sample, sample] });
  expect(arrivalsMs[1] - arrivalsMs[0]).toBeGreaterThan(950);
  expect(delivery).toEqual({ accepted: 2, rejected: 1, reason: 'late' });
});

test.each([
  [401, JSON_TYPE, '{"message":"no such token"}', /replied 401: no such token/],
  [200, {}, '<html>', /not as an OTLP receiver/],
])('a %i that cannot get better is not retried', async (status, headers, body, message) => {
  const { send } = await receiver([(response) => response.writeHead(status, headers).end(body)]);
  await expect(send({ samples: [sample] })).rejects.toThrow(message);
});

test('a large batch is cut into requests', () => {
  const line = { service: 'a', timeSeconds: 1, level: undefined, message: 'x'.repeat(600_000) };
  const requests = encodeBatch({
    samples: range(5001).map(() => sample),
    lines: [line, line, line],
  });
  expect([...requests].map(({ records }) => records)).toEqual([5000, 1, 2, 1]);
});
