import { rollBack } from '@forewarn/registry';
import { formatTime } from '@forewarn/telemetry';
import { pairs, range } from 'd3-array';
import { describe, expect, test } from 'vitest';
import * as live from '../src/index.ts';
import { bare, expected, first, offline, perKind, second } from './models.ts';
import {
  artifacts,
  db,
  force,
  incidentsOf,
  kinds,
  LENGTH,
  register,
  rig,
  tape,
  truth,
} from './rig.ts';

describe('versions', () => {
  test.each([
    // A memory that is handed over goes on a whole step of the new grid after its last row.
    ['pooled', second, 15],
    ['not pooled', perKind, 5],
  ])(
    'promotion and rollback leave no gap, even to a version with a longer step that is %s',
    async (_, promoted, handOverSeconds) => {
      const monitor = await rig(first);
      await monitor.play(0, 41);
      await force(monitor.name, await register(monitor.name, promoted));
      await monitor.play(41, 70);
      await db.$transaction((tx) => rollBack(tx, monitor.name, {}, 'test'));
      await monitor.play(70);
      const scores = (await monitor.scores()).slice(25);
      expect(scores.filter((s) => s.state === 'unknown')).toEqual([]);
      const gaps = pairs(
        scores,
        (a, b) =>
          `${a.version} to ${b.version}: ${(Date.parse(b.time) - Date.parse(a.time)) / 1000} s`,
      );
      expect(gaps.filter((gap, i) => gap !== gaps[i - 1])).toEqual([
        '1 to 1: 5 s',
        `1 to 2: ${handOverSeconds} s`,
        '2 to 2: 10 s',
        '2 to 1: 5 s',
        '1 to 1: 5 s',
      ]);
    },
  );

  test('a version that is promoted late in a long outage keeps the alarm on', async () => {
    const monitor = await rig(second);
    await monitor.play(0, LENGTH);
    const last = tape.batchAt(tape.endsSeconds.at(-1)!, 0).samples;
    const outage = (from, to) =>
      monitor.send({
        samples: range(from, to).flatMap((i) =>
          last.map((s) => ({ ...s, timeSeconds: s.timeSeconds + 5 * i })),
        ),
      });
    await outage(1, 100);
    await monitor.settle();
    await force(monitor.name, await register(monitor.name, first));
    await outage(100, 110);
    const { latest } = await monitor.settle();
    expect(latest).toMatchObject({
      version: 2,
      ranking: [{ service: 'account-core' }, ...Array(4).fill(expect.anything())],
    });
    expect(latest!.evidence!.signals[0]!.current).toBeGreaterThan(
      1.5 * latest!.evidence!.signals[0]!.usual,
    );
    expect((await incidentsOf(monitor.name)).at(-1)!.alarm!.resolvedAt).toBeNull();
  });

  test('a shadow scores as replay does, raises nothing, and is compared', async () => {
    const monitor = await rig(first);
    await monitor.play(0, 30);
    await live.setShadow(db, monitor.name, await register(monitor.name, second));
    await monitor.play(30);
    const shadow = await monitor.scores({ role: 'shadow' });
    const replayed = (await offline(second)).slice(-shadow.length);
    expect(shadow.map((s) => [s.time, s.state])).toEqual(replayed.map((s) => [s.time, s.state]));
    expect(bare(await monitor.scores())).toEqual(expected);

    const incidents = await incidentsOf(monitor.name);
    expect(incidents.map((i) => i.alarm!.version)).not.toContain(2);
    const { id, alarm } = incidents.at(-1)!;
    await live.confirmIncident(db, id, { start: formatTime(truth.startSeconds!) }, 'test');
    const agreeing = shadow.filter(
      (s) => expected.find((p) => p.time === s.time)!.state === s.state,
    );
    const comparison = await live.compareShadow(db, monitor.name);
    expect(comparison).toMatchObject({
      decisions: shadow.length,
      sameState: agreeing.length / shadow.length,
    });
    expect(comparison.incidents).toMatchObject([
      { id, service: alarm!.prediction.ranking[0]!.service },
    ]);
    expect(comparison.incidents[0]!.production).not.toBeNull();
  });

  test('a version that cannot load is reported, while recording goes on', async () => {
    const monitor = await rig(first);
    await monitor.play(0, 40);
    const version = await register(monitor.name, first);
    const artifact = await artifacts.put([Buffer.from('{}')], 2);
    await db.modelVersion.updateMany({
      where: { modelName: monitor.name, version },
      data: { artifact },
    });
    await live.setShadow(db, monitor.name, version);
    expect(await monitor.play(40, 45)).toMatchObject({ state: 'ok', health: [{ kind: 'shadow' }] });
    await force(monitor.name, version);
    expect(await monitor.play(45, 55)).toMatchObject({
      state: 'unknown',
      reason: expect.stringMatching(/version 2 cannot score/),
    });
    await db.$transaction((tx) => rollBack(tx, monitor.name, {}, 'test'));
    await live.setShadow(db, monitor.name, null);
    expect(kinds(await monitor.play(55))).toEqual([]);
    expect(bare(await monitor.scores()).slice(-40)).toEqual(expected.slice(-40));
  });
});
