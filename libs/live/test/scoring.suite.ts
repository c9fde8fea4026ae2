import { Readable } from 'node:stream';
import { encodeBatch } from '@forewarn/replay';
import {
  connectDatabase,
  dumpDatabase,
  migrate,
  removeUnusedArtifacts,
  restoreDatabase,
  startScratchDatabase,
} from '@forewarn/store';
import { WAITING } from '@forewarn/test/waiting.ts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as live from '../src/index.ts';
import { LeaseLostError, takeLease } from '../src/scoring/lease.ts';
import { Session } from '../src/scoring/session.ts';
import { bare, expected, first } from './models.ts';
import {
  alertsOf,
  ALL,
  artifacts,
  artifactsLocation,
  databaseUrl,
  db,
  incidentsOf,
  LENGTH,
  rig,
  scratchDir,
  tape,
} from './rig.ts';

describe('scoring', () => {
  test('one worker gets a monitor, and one that lost it can commit nothing', async () => {
    const monitor = await rig(first);
    const leases = await Promise.all([1, 2, 3, 4].map((n) => takeLease(db, `worker ${n}`)));
    expect(leases.filter(Boolean)).toHaveLength(1);

    const stale = await monitor.takeOver();
    await monitor.store(0, 60);
    await stale.round();
    const committed = await monitor.scores();
    await monitor.store(60, 70);
    // The lease passes on in the middle of a round, as when a worker is paused.
    monitor.context.db = new Proxy(db, {
      get: (_, key) =>
        key === '$transaction'
          ? async (write) => {
              monitor.context.db = db;
              await monitor.takeOver();
              return db.$transaction(write);
            }
          : db[key],
    });
    await expect(stale.round()).rejects.toThrow(LeaseLostError);
    expect(await monitor.scores()).toEqual(committed);
    await monitor.play(70);
    expect(bare(await monitor.scores())).toEqual(expected);
  });

  test('workers that take over, even in an alarm, give the scores of replay and one incident', async () => {
    expect(expected.at(-1)!.state).toMatch(/warning|critical/);
    const monitor = await rig(first);
    for (let from = 0; from < LENGTH; from += 19) {
      await monitor.store(from, from + 19);
      await monitor.play(from, from + 19);
      await monitor.takeOver();
    }
    const { counts, state } = await monitor.play(LENGTH);
    expect(bare(await monitor.scores())).toEqual(expected);
    expect(state).toBe(expected.at(-1)!.state);
    const samples = tape.endsSeconds.flatMap((end) => tape.batchAt(end, 0).samples).length;
    expect(counts).toEqual({ recorded: samples, late: 0, future: 0, invalid: 0, overLimit: 0 });
    const raised = expected.filter(
      (p, i) => /warn|crit/.test(p.state) && !/warn|crit/.test(expected[i - 1]!.state),
    );
    expect((await incidentsOf(monitor.name)).map((i) => i.alarm!.prediction)).toEqual(raised);
    expect(await db.telemetryBatch.count({ where: { monitorName: monitor.name } })).toBeLessThan(4);

    const worst = await monitor.scores({ everySeconds: 2e9 });
    expect(worst).toHaveLength(1);
    expect(worst[0]!.state).toBe(
      expected.some((p) => p.state === 'critical') ? 'critical' : 'warning',
    );

    await live.applyRetention(db, Date.now() + 167 * 3600_000);
    expect(await monitor.scores()).not.toEqual([]);
    await live.applyRetention(db, Date.now() + 169 * 3600_000);
    expect(await monitor.scores()).toEqual([]);
  });

  test('a state that other code saved is rebuilt from the recorded steps', async () => {
    const monitor = await rig(first);
    await monitor.play(0, 70);
    await db.checkpoint.updateMany({
      data: { identity: 'other', content: Buffer.from('unreadable') },
    });
    await monitor.takeOver();
    await monitor.play(70);
    expect(bare(await monitor.scores())).toEqual(expected);
  });

  test('a backup taken in the middle, after a clean-up, goes on to the same scores', async () => {
    const monitor = await rig(first);
    await monitor.play(0, 70);
    await monitor.store(70);
    await live.flushMonitor(db, monitor.name);
    await removeUnusedArtifacts(db, artifacts, new Date());
    const entries: any[] = [];
    await dumpDatabase(db, artifacts, async (entry) => void entries.push(entry));

    const copy = await startScratchDatabase(process.env.DATABASE_URL);
    await migrate(copy.url);
    const restored = connectDatabase(copy.url);
    onTestFinished(() => restored.$disconnect().then(copy.close));
    await restoreDatabase(copy.url, Readable.from(entries), async () => {});
    await live.releaseLeases(restored);
    const session = await Session.open(
      { ...monitor.context, db: restored },
      (await takeLease(restored, 'test'))!,
    );
    while (await session.round());
    session.dispose();
    expect(bare((await live.listScores(restored, monitor.name, ALL)).items.toReversed())).toEqual(
      expected,
    );
  });

  test("a scorer that crashes raises an alert, and its worker's other monitor goes on", async () => {
    const [broken, sound] = [await rig(), await rig()];
    await db.telemetryBatch.create({
      data: { monitorName: broken.name, key: '', content: Buffer.from('damaged') },
    });
    await sound.store(0, 10);
    const settings = { databaseUrl, artifactsLocation, scratchDir, publicUrl: '' };
    const scoring = live.startScoring(db, 'worker', settings, () => {});
    await vi
      .waitFor(async () => {
        expect(await alertsOf(broken.name, 'firing')).toMatchObject([{ kind: 'scoring' }]);
        expect((await live.getMonitor(db, sound.name)).counts.recorded).toBeGreaterThan(0);
      }, WAITING)
      .finally(scoring.close);
    expect(await live.getMonitor(db, broken.name)).toMatchObject({
      health: [{ kind: 'scoring' }],
      worker: null,
    });
  });

  test('a receiver that is full, or whose monitor is behind, has senders wait', async () => {
    const monitor = await rig();
    const [{ body }] = encodeBatch(tape.batchAt(tape.endsSeconds[0]!, 0)) as any;
    const send = (limits) =>
      new live.Receiver(db, scratchDir, {
        heldBytes: 1e6,
        backlog: { batches: 1, bytes: 1e6 },
        ...limits,
      }).receive(monitor.name, { modality: 'metrics', encoding: 'json', gzipped: false }, [
        Buffer.from(body),
      ]);
    await expect(send({ heldBytes: 10 })).rejects.toThrow(live.OverloadedError);
    await monitor.store(0, 1);
    await expect(send({})).rejects.toThrow(/waiting to be scored/);
  });
});
