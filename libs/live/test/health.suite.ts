import { describe, expect, test } from 'vitest';
import { changeMonitor, getMonitor } from '../src/index.ts';
import { first } from './models.ts';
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

  test('a worker has half a minute to take up an idle monitor that is given a model', async () => {
    const [{ name }, { name: model }] = [await rig(), await rig(first)];
    const longAgo = new Date(Date.now() - 60_000);
    await db.monitor.update({ where: { name }, data: { createdAt: longAgo } });
    await db.$transaction((tx) => changeMonitor(tx, name, { model }));
    expect(kinds(await getMonitor(db, name))).toEqual([]);
    await db.monitor.update({ where: { name }, data: { committedAt: longAgo } });
    expect(kinds(await getMonitor(db, name))).toEqual(['scoring']);
  });

  test('a service that stops, and a metric in another unit, each raise their own alert', async () => {
    const monitor = await rig(first);
    const { health } = await monitor.play(0, 70, (sample) =>
      sample.service === 'account-db'
        ? []
        : { ...sample, value: sample.value * (sample.kind === 'mem' ? 1000 : 1) },
    );
    expect(health).toEqual([
      { kind: 'missing', message: 'nothing is coming from the services account-db' },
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
