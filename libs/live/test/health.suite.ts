import { isAlarm } from '@forewarn/contracts';
import { describe, expect, test } from 'vitest';
import { changeMonitor, getMonitor, retireService } from '../src/index.ts';
import { expected, first, perKind } from './models.ts';
import { alertsOf, db, kinds, rig, tape } from './rig.ts';

describe('telemetry health', () => {
  test('silence is never ok, outlasts a restart, and ends with the next telemetry', async () => {
    const monitor = await rig(first);
    expect((await monitor.play(0, 40)).state).toBe('ok');
    monitor.clock.aheadSeconds = 100;
    expect(await monitor.settle()).toMatchObject({
      state: 'unknown',
      health: [{ kind: 'silent' }],
    });
    await monitor.takeOver();
    expect(kinds(await monitor.settle())).toEqual(['silent']);
    monitor.clock.aheadSeconds = 0;
    expect(await monitor.play(40, 45)).toMatchObject({ state: 'ok', health: [] });
    expect(await alertsOf(monitor.name)).toMatchObject([{ kind: 'silent', status: 'resolved' }]);
  });

  test('a score is unknown when it is old, when scoring lags, and after a restart with no telemetry', async () => {
    const monitor = await rig(first);
    const where = { monitorName: monitor.name };
    const ago = (seconds) => new Date(Date.now() - 1000 * seconds);
    const reason = async () => {
      const { state, reason } = await getMonitor(db, monitor.name);
      return `${state}: ${reason}`;
    };
    await monitor.play(0, 40);
    await db.score.updateMany({ where, data: { closedAt: ago(200) } });
    expect(await reason()).toMatch(/^unknown: its latest score is \d+ s old/);

    await monitor.store(40, 42);
    await db.telemetryBatch.updateMany({ where, data: { receivedAt: ago(40) } });
    expect(await reason()).toMatch(/^unknown: scoring is \d+ s behind/);

    await monitor.takeOver();
    await monitor.settle();
    expect(await reason()).toBe('unknown: no telemetry has come since its scorer started');
    expect((await monitor.play(42, 45)).state).toBe('ok');
  });

  test('each missing service has its own alert, until it reports or is retired', async () => {
    const monitor = await rig();
    const without =
      (...names) =>
      (sample) =>
        names.includes(sample.service) ? [] : sample;
    const [removed, dead] = ['account-db', 'account-core'];
    const story = async () =>
      (await alertsOf(monitor.name))
        .filter(({ kind }) => kind === 'missing')
        .map((a) => `${a.labels.service} ${a.status}`);
    await monitor.play(0, 60);
    await monitor.play(60, 85, without(removed));
    await expect(retireService(db, monitor.name, dead)).rejects.toThrow(/not missing/);
    await monitor.play(85, 110, without(removed, dead));
    expect(await story()).toEqual([`${removed} firing`, `${dead} firing`]);
    await retireService(db, monitor.name, removed);
    await monitor.takeOver();
    await monitor.settle();
    expect(await story()).toEqual([`${removed} resolved`, `${dead} firing`]);
    await monitor.play(110, 115, without(removed));
    expect(await story()).toEqual([`${removed} resolved`, `${dead} resolved`]);
  });

  test('a worker has half a minute to take up an idle monitor that is given a model', async () => {
    const [{ name }, { name: model }] = [await rig(), await rig(first)];
    const longAgo = new Date(Date.now() - 60_000);
    await db.monitor.update({ where: { name }, data: { createdAt: longAgo } });
    await db.$transaction((tx) => changeMonitor(tx, name, { model }));
    expect(kinds(await getMonitor(db, name))).toEqual([]);
    await db.monitor.update({ where: { name }, data: { committedAt: longAgo } });
    expect(kinds(await getMonitor(db, name))).toEqual(['scoring']);
  });

  const inAnotherUnit = (sample) => ({
    ...sample,
    value: sample.value * (sample.kind === 'mem' ? 1024 : 1),
  });

  test('a pooled model has no drift to report, since a unit changes none of its decisions', async () => {
    const monitor = await rig(first);
    expect((await monitor.play(0, undefined, inAnotherUnit)).health).toEqual([]);
    const decision = ({ time, state, ranking }) => [
      time,
      state,
      isAlarm(state) && ranking[0].service,
    ];
    expect((await monitor.scores()).map(decision)).toEqual(expected.map(decision));
  });

  test('under any other, a service that stops and a metric in another unit each raise their own alert', async () => {
    const monitor = await rig(perKind);
    const { health } = await monitor.play(0, 70, (sample) =>
      sample.service === 'account-db' ? [] : inAnotherUnit(sample),
    );
    expect(health).toEqual([
      {
        kind: 'missing',
        message: 'nothing is coming from the service account-db',
        service: 'account-db',
      },
      { kind: 'drift', message: expect.stringMatching(/^mem is \d+ times its size in training$/) },
    ]);
    const firing = await alertsOf(monitor.name, 'firing');
    expect(firing.map((alert) => alert.labels.alertname)).toEqual(
      expect.arrayContaining(['ForewarnTelemetryMissing', 'ForewarnTelemetryDrift']),
    );
  });

  test('records that keep being dropped raise an alert', async () => {
    const monitor = await rig();
    await monitor.play(0, 10);
    await monitor.play(10, 12, (sample) => ({ ...sample, timeSeconds: Date.now() / 1000 + 3600 }));
    monitor.clock.aheadSeconds = 61;
    const { health, closedUntil } = await monitor.settle();
    expect(health).toEqual([
      { kind: 'dropping', message: expect.stringMatching(/timed in the future/) },
    ]);
    expect(Date.parse(closedUntil!) / 1000).toBeLessThan(tape.endsSeconds[10]!);
  });
});
