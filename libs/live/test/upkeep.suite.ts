import { listColumns } from '@forewarn/store';
import { describe, expect, test } from 'vitest';
import * as live from '../src/index.ts';
import { takeLease } from '../src/scoring/lease.ts';
import { first } from './models.ts';
import { ALL, db, rig } from './rig.ts';

/** The tables that hold rows of this monitor. */
async function tablesOf(name) {
  const tables: string[] = [];
  for (const { table, column } of await listColumns(db))
    if (
      column === 'monitorName' &&
      (await db.$executeRawUnsafe(`SELECT FROM "${table}" WHERE "monitorName" = $1`, name))
    )
      tables.push(table);
  return tables.toSorted();
}

const remove = (name) => db.$transaction((tx) => live.deleteMonitor(tx, name));

describe('upkeep', () => {
  test('a deleted monitor is gone at once, and its recording follows', async () => {
    const { name, play } = await rig(first);
    await play(0);
    await remove(name);
    await expect(live.getMonitor(db, name)).rejects.toThrow(/no monitor/);
    expect((await live.listMonitors(db, ALL)).items.map((each) => each.name)).not.toContain(name);
    await live.clearDeleted(db, AbortSignal.abort());
    expect(await tablesOf(name)).toContain('RecordedStep');
    await live.clearDeleted(db);
    expect([await tablesOf(name), await db.monitor.count({ where: { name } })]).toEqual([[], 0]);
  });

  test('its name can be used at once, for a monitor that inherits nothing and loses nothing', async () => {
    const { name, play, store, takeOver, settle, scores } = await rig(first, {
      description: 'old',
    });
    await play(0);
    await remove(name);
    await live.createMonitor(db, name, { model: name });
    expect(await live.getMonitor(db, name)).toMatchObject({
      description: '',
      state: 'unknown',
      latest: null,
      closedUntil: null,
      counts: { recorded: 0 },
    });
    await store(0, 10);
    expect([await scores(), await takeLease(db, 'test')]).toEqual([[], undefined]);

    await live.clearDeleted(db);
    expect(await tablesOf(name)).toEqual(['TelemetryBatch']);
    await takeOver();
    expect((await settle()).counts.recorded).toBeGreaterThan(0);
  });

  test('retention passes over more kept steps than fit in a piece', async () => {
    const { name } = await rig();
    const at = (seconds) => new Date(1e12 + 1000 * seconds);
    await db.$executeRaw`
      INSERT INTO "RecordedStep" SELECT ${name}, to_timestamp(1e9 + 5 * i), 5, true, '', to_timestamp(1e9 + i / 700)
      FROM generate_series(0, 2999) i`;
    await db.incident.create({
      data: { monitorName: name, verdict: 'confirmed', start: at(5000), end: at(6000) },
    });
    await live.applyRetention(db, Date.now());
    expect(
      await db.recordedStep.aggregate({
        where: { monitorName: name },
        _count: true,
        _min: { time: true },
        _max: { time: true },
      }),
    ).toEqual({ _count: 921, _min: { time: at(1400) }, _max: { time: at(6000) } });
  });
});
