import { text } from 'node:stream/consumers';
import { monitorChangeSchema } from '@forewarn/contracts';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { serveVictoriaMetrics, testsVictoriaMetrics } from '@forewarn/test/victoria-metrics.ts';
import { WAITING } from '@forewarn/test/waiting.ts';
import { range } from 'd3-array';
import { describe, expect, test, vi } from 'vitest';
import { parseMonitorState } from '../src/scoring/monitor-state.ts';
import { PrometheusFeed } from '../src/scoring/prometheus-feed.ts';
import { unpackStep } from '../src/steps.ts';
import { db, rig } from './rig.ts';

const sourceAt = (url, more = {}): any =>
  monitorChangeSchema.parse({
    source: { kind: 'prometheus', url, queries: { metrics: { depth: 'depth' } }, ...more },
  }).source;

describe('a monitor that polls', () => {
  test.runIf(testsVictoriaMetrics).each([0, 120])(
    'records what VictoriaMetrics measured, and nothing that it hides (backfill %i s)',
    async (backfillSeconds) => {
      const now = Math.floor(Date.now() / 1000);
      const url = await serveVictoriaMetrics(
        range(-300, 300).map((t) => `depth{service="cart"} ${1000 + t} ${1000 * (now + t)}`),
      );
      // The default lateness, 10 s, would be just as far inside the hidden 30 s, and wait longer.
      const settings = { stepSeconds: 1, latenessSeconds: backfillSeconds ? 10 : 28 };
      const { name, settle } = await rig(null, {
        source: sourceAt(url, { backfillSeconds }),
        ...settings,
      });
      const where = { monitorName: name };
      const closed = new Set();
      await vi.waitUntil(async () => closed.add((await settle()).closedUntil).size > 2, WAITING);

      const rows = await db.recordedStep.findMany({ where, orderBy: { time: 'asc' } });
      const times = rows.map(({ time }) => time.getTime() / 1000);
      expect(times).toEqual(range(times[0]!, times.at(-1)! + 1));
      expect(rows.map((row) => unpackStep(row.content).values)).toEqual(
        times.map((time) => [['cart', 'metrics', 'depth', 1000 + time - now]]),
      );
    },
  );

  const DUE = 1_500_000_000;

  /** A server that has data up to `untilSeconds`, and whose stores lack what `isPartial` says. */
  async function polled(more = {}) {
    const state = {
      untilSeconds: Infinity,
      isPartial: (_startSeconds) => false,
      retryAfter: '',
      namespaces: [''],
    };
    const url = await serveHttp(async (request, response) => {
      if (request.headers['x-scope-orgid'] !== 'tenant-7')
        return response.writeHead(401).end('no org id');
      if (state.retryAfter)
        return response.writeHead(429, { 'Retry-After': state.retryAfter }).end();
      const { query, start, end, step } = Object.fromEntries(
        new URLSearchParams(await text(request)),
      );
      const isClock = query === 'vector(time())';
      const values = range(+start!, +end! + 1, +step!)
        .filter((time) => isClock || time <= state.untilSeconds)
        .map((time) => [time, String(time)]);
      const warnings =
        !isClock && state.isPartial(+start!) ? ['receive series: store is down'] : [];
      const result = state.namespaces.map((namespace) => ({
        metric: { service: 'cart', namespace },
        values,
      }));
      response.end(JSON.stringify({ status: 'success', warnings, data: { result } }));
    });
    const source = sourceAt(url, { headers: { 'X-Scope-OrgID': 'tenant-7' }, ...more });
    const feed = new PrometheusFeed(source, undefined);
    /** Polls some seconds after DUE, and returns how far after DUE the telemetry is complete. */
    async function poll(seconds) {
      feed.error = undefined;
      feed.poll(null, DUE + seconds, 15);
      await vi.waitUntil(() => feed.take() ?? feed.error, WAITING);
      return feed.untilSeconds - DUE;
    }
    return { state, source, feed, poll };
  }

  test('asks again for empty steps, until they fill or five minutes pass', async () => {
    const { state, poll } = await polled();
    state.untilSeconds = DUE - 45;
    expect([await poll(0), await poll(15)]).toEqual([-45, -45]);
    state.untilSeconds = DUE + 15;
    expect([await poll(30), await poll(315), await poll(360)]).toEqual([15, 15, 60]);
  });

  test('takes nothing from a partial response, and fills the gap once it is whole', async () => {
    const { state, feed, poll } = await polled();
    await poll(0);
    state.isPartial = () => true;
    expect([await poll(15), await poll(600)]).toEqual([0, 0]);
    expect(feed.error).toMatch(/partial response \(receive series: store is down\)/);
    const starts: number[] = [];
    state.isPartial = (start) => !starts.push(start - DUE);
    expect([await poll(615), starts]).toEqual([615, [15]]);
  });

  test('goes on from the present when only its history stays partial', async () => {
    const { state, poll } = await polled();
    state.isPartial = (start) => start < DUE - 600;
    expect([await poll(0), await poll(30), await poll(60)]).toEqual([-Infinity, -Infinity, 60]);
  });

  test('waits as long as Retry-After asks', async () => {
    const { state, feed, poll } = await polled();
    state.retryAfter = '40';
    await poll(0);
    state.retryAfter = '';
    feed.poll(null, DUE + 30, 15);
    expect(await poll(45)).toBe(45);
  });

  test('keeps its names across a restart, until it is given another filter', async () => {
    const { state, source } = await polled({ backfillSeconds: 60 });
    state.namespaces = ['shop'];
    const { name, settle } = await rig(null, { source });
    await vi.waitUntil(async () => (await settle()).counts.recorded, WAITING);
    const { progress } = await db.monitor.findUniqueOrThrow({ where: { name } });
    state.namespaces = ['outlet'];
    async function servicesWith(given) {
      const feed = new PrometheusFeed(given, parseMonitorState(progress).intake.polled);
      feed.poll(null, Date.now() / 1000, 15);
      return (await vi.waitUntil(() => feed.take(), WAITING)).batch.services;
    }
    expect(await servicesWith(source)).toEqual(['cart.outlet']);
    expect(await servicesWith({ ...source, namespaces: ['outlet'] })).toEqual(['cart']);
  });

  test('sends its headers, and never shows them', async () => {
    const { source } = await polled({ backfillSeconds: 60 });
    const { settle } = await rig(null, { source });
    await vi.waitUntil(async () => (await settle()).counts.recorded, WAITING);
    expect(JSON.stringify(await settle())).not.toContain('tenant-7');
    await expect(
      rig(null, { source: { ...source, headers: { 'X-Key': 'a\nb' } } }),
    ).rejects.toThrow(/header X-Key needs a value/);
  });
});
