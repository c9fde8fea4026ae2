import { buffer } from 'node:stream/consumers';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { WAITING } from '@forewarn/test/waiting.ts';
import { range } from 'd3-array';
import { expect, onTestFinished, test, vi } from 'vitest';
import { judge } from './alarms.ts';
import { breaches } from './load.ts';
import { SERVICES } from './shop.ts';
import { startTestbed } from './testbed.ts';

test('every service exports all three signals, and a fault shows in them', async () => {
  const received = { '/v1/metrics': '', '/v1/logs': '', '/v1/traces': '' };
  const OTEL_EXPORTER_OTLP_ENDPOINT = await serveHttp(async (request, response) => {
    const body = await buffer(request).catch(() => '');
    received[request.url] += body.toString('latin1');
    response.end();
  });
  const testbed = await startTestbed({ OTEL_EXPORTER_OTLP_ENDPOINT });
  onTestFinished(testbed.close);
  while (!received['/v1/logs'].includes('memory limit reached'))
    await testbed.inject({ service: 'payment', kind: 'memory-leak', rampSeconds: 0.5 });
  await vi.waitFor(() => {
    for (const text of Object.values(received))
      expect(SERVICES.filter((service) => text.includes(service))).toEqual(SERVICES);
    expect(received['/v1/metrics']).toContain('http.server.request.duration');
  }, WAITING);

  const { crashSeconds, endSeconds } = await testbed.inject({
    service: 'payment',
    kind: 'out-of-memory',
    rampSeconds: 0.5,
  });
  expect(crashSeconds).toBeLessThan(endSeconds);
  // Payment logs only once checkout has found its new process.
  received['/v1/logs'] = '';
  await vi.waitFor(() => expect(received['/v1/logs']).toMatch(/payment[^]*order served/), WAITING);
});

test.each([
  [{ slow: 9, failed: 5 }, false],
  [{ slow: 11, failed: 0 }, true],
  [{ slow: 0, failed: 6 }, true],
])('of 100 requests, %j breach the SLO: %s', ({ slow, failed }, breached) => {
  const outcomes = range(100).map((n) => ({
    latencySeconds: n < slow ? 1 : 0.1,
    failed: n < failed,
  }));
  expect(breaches(outcomes)).toBe(breached);
});

test.each([
  ['the right service in time', 105, { cart: 106, payment: 112 }, 8],
  ['the right service after the breach', 105, { cart: 106, payment: 121 }, undefined],
  ['another service', 105, { cart: 106 }, undefined],
  ['the right service since before the fault', 90, { payment: 91 }, undefined],
])('a warning that names %s', (_, startSeconds, named, leadSeconds) => {
  const episode = { service: 'payment', startSeconds: 100, failureSeconds: 120, endSeconds: 122 };
  const suspects = Object.entries(named).map(([service, seconds]) => ({ service, seconds }));
  const alarm = { name: 'ForewarnWarning', startSeconds, suspects };
  expect(judge(episode, [alarm]).leadSeconds).toBe(leadSeconds);
});
