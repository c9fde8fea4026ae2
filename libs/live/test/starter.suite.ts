import { readFileSync, writeFileSync } from 'node:fs';
import { deserialize } from 'node:v8';
import { inflateSync } from 'node:zlib';
import { isAlarm } from '@forewarn/contracts';
import { withNearbyReleases } from '@forewarn/dataset';
import { readPlayback } from '@forewarn/replay';
import {
  loadScorer,
  openCase,
  parseModelFile,
  serialiseModel,
  starterFile,
  withSettings,
} from '@forewarn/scoring';
import { writeCase } from '@forewarn/simulator';
import { folderWith } from '@forewarn/test/folders.ts';
import { WAITING } from '@forewarn/test/waiting.ts';
import { randomLcg } from 'd3-random';
import { range } from 'd3-array';
import { describe, expect, test, vi } from 'vitest';
import * as live from '../src/index.ts';
import { bare, first } from './models.ts';
import { alertsOf, db, force, incidentsOf, register, rig, tape } from './rig.ts';

const starter = parseModelFile(await starterFile());
const T = 1_700_000_040;
const HEALTHY = { cpu: 0.5, workload: 40, 'latency-90': 0.1 };

/** Three services. `slowness` is what multiplies the latency of `api` and `frontend` at a row. */
function shop(rows: number, stepSeconds: number, slowness = (_row) => 1, beginSeconds = T) {
  const random = randomLcg(0.3);
  return range(rows).map((row) =>
    ['api', 'db', 'frontend'].flatMap((service) =>
      Object.entries(HEALTHY).map(([kind, usual]) => {
        const factor = kind === 'latency-90' && service !== 'db' ? slowness(row) : 1;
        const value = Math.fround(usual * factor * (0.97 + 0.06 * random()));
        return { service, kind, value, timeSeconds: beginSeconds + stepSeconds * row };
      }),
    ),
  );
}

const asFile = (rows) =>
  folderWith({
    'metrics.csv': [
      ['time', ...rows[0].map((s) => `${s.service}_${s.kind}`)],
      ...rows.map((row) => [row[0].timeSeconds, ...row.map((s) => s.value)]),
    ].join('\n'),
  });

/** As `forewarn score` and `predict` do. */
async function scored(dir, trained = starter, choice = {}, settings = {}) {
  const opened = await openCase(trained, dir, choice);
  const { model, recording } = await withNearbyReleases(opened, dir, trained.features.mapping);
  const scorer = await loadScorer(withSettings(model, settings));
  const predictions = [...scorer.score('case', recording)];
  scorer.dispose();
  return { model, predictions };
}

async function feed(monitor, rows) {
  await monitor.send({ samples: rows.flat() });
  await live.flushMonitor(db, monitor.name);
  return monitor.settle();
}

const change = (monitor, settings) =>
  db.$transaction((tx) => live.changeMonitor(tx, monitor.name, settings));

async function memoryOf(monitor) {
  const where = { monitorName: monitor.name, role: 'production' } as const;
  const { content } = await db.checkpoint.findFirstOrThrow({ where, orderBy: { time: 'desc' } });
  return deserialize(inflateSync(content)).stream.features.memory;
}

describe('the starter', () => {
  test('gives what score gives, across a restart, with a release and the calls that traces show after the opening', async () => {
    const dir = folderWith();
    const { startSeconds } = await writeCase(dir, {
      seed: 5,
      services: 5,
      stepSeconds: 5,
      modalities: ['metrics', 'traces'],
      tracesPerSecond: 0.5,
      fault: { service: 'account-core', kind: 'cpu-hog', harmful: true },
    });
    const lines = readFileSync(`${dir}/traces.csv`, 'utf8').split('\n');
    const isKept = (line, i) => i > lines.length / 3 || !line.includes('account-db');
    writeFileSync(`${dir}/traces.csv`, lines.filter(isKept).join('\n'));
    writeFileSync(`${dir}/releases.csv`, `time,service\n${startSeconds},account-core`);
    const { model, predictions } = await scored(dir);
    const tape = await readPlayback(dir, { batchSeconds: 200 });
    const monitor = await rig();
    for (const end of tape.endsSeconds) {
      await monitor.send(tape.batchAt(end, 0));
      await monitor.settle();
      await monitor.takeOver();
    }
    await live.flushMonitor(db, monitor.name);
    const { inUse, latest, productionVersion } = await monitor.settle();
    expect(latest!.evidence!.release!.service).toBe('account-core');
    expect(inUse!.calls.length).toBeGreaterThan(model.calls.length);
    expect([latest!.model, productionVersion]).toEqual(['starter', null]);
    expect(bare(await monitor.scores())).toEqual(predictions);
  });

  test('a resolved alert shows the fault, though the breach outlasted it', async () => {
    const rows = shop(150, 15, (row) => (row >= 100 && row < 112 ? 20 : 1));
    for (const sample of rows.slice(112, 118).flat())
      if (sample.service === 'frontend' && sample.kind === 'latency-90') sample.value *= 4;
    for (const sample of rows.slice(100, 112).flat())
      if (sample.service === 'api' && sample.kind === 'cpu') sample.value *= 8;
    const monitor = await rig(undefined, { entryServices: ['frontend'], sloLatency: 0.3 });
    await feed(monitor, rows);
    const alerts = (await alertsOf(monitor.name)).filter(({ service }) => service === 'api');
    expect(alerts.map(({ kind, status }) => `${kind} ${status}`).toSorted()).toEqual([
      'critical resolved',
      'warning resolved',
    ]);
    for (const { prediction } of alerts) {
      const { current, usual } = prediction!.evidence!.signals[0]!;
      expect(current / usual).toBeGreaterThan(5);
    }
  });

  test('follows metrics that come each minute as score does, with no false word of silence', async () => {
    const rows = shop(60, 60, (row) => (row < 50 ? 1 : 20), T + 23);
    const { predictions } = await scored(asFile(rows));
    const monitor = await rig();
    await feed(monitor, rows.slice(0, 1));
    await feed(monitor, rows.slice(1, 30));
    await monitor.takeOver();
    expect(await feed(monitor, rows.slice(30))).toMatchObject({
      health: [],
      inUse: { stepSeconds: 60, entryServices: ['frontend'] },
    });
    // The last row's minute is not over.
    const decided = (some) => some.filter(({ state }) => state !== 'unknown');
    expect(decided(bare(await monitor.scores()))).toEqual(decided(predictions.slice(0, -1)));
    expect(await incidentsOf(monitor.name)).toMatchObject([{ alarm: { model: 'starter' } }]);
    const alerts = await alertsOf(monitor.name);
    expect(alerts[0]).toMatchObject({ kind: 'warning', status: 'firing' });
    expect(alerts.filter(({ incident }) => !incident)).toEqual([]);
  });

  test('decides every 5 s once spans come beside such metrics, and keeps what it has learned', async () => {
    const rows = shop(26, 60, (row) => (row < 21 ? 1 : 20));
    const monitor = await rig();
    await feed(monitor, rows.slice(0, 20));
    const spans = range(T + 19 * 60 + 1, T + 25 * 60, 2).map((endSeconds) => ({
      service: 'frontend',
      traceId: `t${endSeconds}`,
      spanId: 's',
      parentId: '',
      endSeconds,
      durationSeconds: 0.1,
      failed: false,
    }));
    await monitor.send({ spans });
    const { state, health, inUse } = await feed(monitor, rows.slice(20));
    expect([isAlarm(state), health, inUse!.stepSeconds]).toEqual([true, [], 5]);
    expect((await monitor.scores()).slice(-60).filter((s) => s.state === 'unknown')).toEqual([]);
    expect(await incidentsOf(monitor.name)).toHaveLength(1);
  });

  test('a trained model adapts to another system as score does, with the calls and entry that it is given', async () => {
    const rows = shop(70, 5, (row) => (row < 55 ? 1 : 20));
    const dependenciesFile = `${folderWith({ 'calls.csv': 'caller,callee\napi,db' })}/calls.csv`;
    const choice = { entryServices: ['api'], dependenciesFile };
    const { predictions } = await scored(asFile(rows), parseModelFile(first), choice);
    const calls = [{ caller: 'api', callee: 'db' }];
    const monitor = await rig(first, { entryServices: ['api'], calls });
    await feed(monitor, rows.slice(0, 9));
    await monitor.takeOver();
    // This system has no `mem`, which a pooled model expects only of its own.
    expect(await feed(monitor, rows.slice(9))).toMatchObject({
      health: [],
      inUse: { entryServices: ['api'], calls },
    });
    expect(bare(await monitor.scores())).toEqual(predictions);
  });

  test('a trained model knows its system, though a trial with one service came first', async () => {
    const monitor = await rig(first);
    const trial = shop(30, 5, undefined, T).map((row) => row.filter((s) => s.service === 'db'));
    await feed(monitor, trial);
    const shift = (sample) => ({
      ...sample,
      timeSeconds: sample.timeSeconds - tape.endsSeconds[0]! + T + 150,
    });
    const { inUse } = await monitor.play(0, 40, shift);
    expect(inUse!.calls).toEqual(parseModelFile(first).calls);
  });

  test('an SLO pages with no warm-up, and no setting or promotion ends the alarm or the memory', async () => {
    const rows = shop(130, 5, (row) => (row < 90 ? 1 : 20));
    const monitor = await rig(undefined, { sloLatency: 50 });
    expect((await feed(monitor, rows.slice(0, 60))).state).toBe('ok');
    await change(monitor, { sloLatency: 0.5 });
    expect(await feed(monitor, rows.slice(60, 110))).toMatchObject({
      state: 'critical',
      reason: 'SLO breached',
    });
    const slo = { latency: 0.5 };
    const { predictions } = await scored(asFile(rows), starter, {}, { slo });
    expect(bare(await monitor.scores()).slice(60)).toEqual(predictions.slice(60, 110));

    await change(monitor, { warningsPerDay: 0.01, calls: [{ caller: 'frontend', callee: 'api' }] });
    await feed(monitor, rows.slice(110, 115));
    const tuned = serialiseModel({ ...starter, config: { ...starter.config, seed: 1 } });
    await force(monitor.name, await register(monitor.name, tuned));
    await change(monitor, { model: monitor.name });
    await feed(monitor, rows.slice(115, 120));
    await monitor.takeOver();
    expect((await feed(monitor, rows.slice(120))).latest!.model).toBe(monitor.name);
    expect(new Set((await monitor.scores()).slice(110).map((s) => s.state))).toEqual(
      new Set(['critical']),
    );
    expect((await alertsOf(monitor.name)).map((a) => a.status)).toEqual(['firing', 'firing']);
    expect((await memoryOf(monitor)).get('db').firstSeconds).toBe(T);
  });

  test('a forecast is stored and returned with its score', async () => {
    const rows = shop(200, 15).map((row, i) => [
      ...row,
      { ...row[0]!, kind: 'mem', value: 1e8 + 4e6 * Math.max(0, i - 60) },
      { ...row[0]!, kind: 'mem-limit', value: 1e9 },
    ]);
    const { latest } = await feed(await rig(), rows);
    expect(latest!.forecast).toMatchObject({ service: 'api', kind: 'mem', limit: 1e9 });
  });

  test('an SLO that applies to no service is reported', async () => {
    const rows = shop(50, 5).map((row) => row.filter(({ service }) => service !== 'frontend'));
    const monitor = await rig(undefined, { sloLatency: 1 });
    const messages = async (some) => (await feed(monitor, some)).health.map((p) => p.message);
    expect(await messages(rows.slice(0, 20))).toEqual([expect.stringMatching(/no entry service/)]);
    await change(monitor, { entryServices: ['apl'] });
    expect(await messages(rows.slice(20))).toEqual(['nothing is coming from the service apl']);
  });

  test('what is accepted as normal stays so through a restart, and when the state is lost', async () => {
    const rows = shop(190, 5, (row) => (row < 70 ? 1 : 20));
    const monitor = await rig();
    expect(isAlarm((await feed(monitor, rows.slice(0, 100))).state)).toBe(true);
    await live.acceptAsNormal(db, monitor.name, [], 'test');
    await feed(monitor, rows.slice(100, 105));
    await monitor.takeOver();
    await feed(monitor, rows.slice(105, 150));
    await db.checkpoint.deleteMany({ where: { monitorName: monitor.name } });
    await monitor.takeOver();
    await feed(monitor, rows.slice(150));
    const states = (await monitor.scores()).slice(100).map(({ state }) => state);
    expect(new Set(states)).toEqual(new Set(['ok']));
    expect(await alertsOf(monitor.name, 'firing')).toEqual([]);
  });

  test('a large system goes on from a checkpoint in pieces, and those of older ones are deleted', async () => {
    const copies = (sample) =>
      range(30).map((n) => ({ ...sample, service: `${sample.service}${n}` }));
    const rows = shop(30, 15).map((row) => row.flatMap(copies));
    const monitor = await rig(undefined, { stepSeconds: 15 });
    const where = { monitorName: monitor.name };
    const saved = () =>
      vi.waitFor(async () => {
        const { closedUntil } = await monitor.settle();
        const { pieceIds } = await db.checkpoint.findFirstOrThrow({
          where: { ...where, time: closedUntil! },
        });
        expect(pieceIds.length).toBeGreaterThan(0);
        expect(await db.checkpointPiece.count({ where })).toBe(pieceIds.length);
      }, WAITING);
    await feed(monitor, rows.slice(0, 25));
    await monitor.takeOver();
    await saved();
    // Without the recording, only the checkpoint knows what is usual.
    await db.recordedStep.deleteMany({ where });
    await db.stepBlock.deleteMany({ where });
    await monitor.takeOver();
    await feed(monitor, rows.slice(25));
    const { predictions } = await scored(asFile(rows));
    expect((await monitor.scores()).slice(-5)).toMatchObject(predictions.slice(-5));
  });

  test('with no saved state, it learns the earlier days again while it scores', async () => {
    const monitor = await rig(undefined, { stepSeconds: 300 });
    const rows = shop(320, 300);
    const data = rows.slice(0, 300).map((row) => {
      const { timeSeconds } = row[0]!;
      const values = row.map(({ service, kind, value }) => [service, 'metrics', kind, value]);
      const step = { timeSeconds: 300 * Math.ceil(timeSeconds / 300), seconds: 300, values };
      const content = live.packStep({
        ...step,
        sampleSeconds: 300,
        templates: [],
        calls: [],
      } as any);
      const time = new Date(1000 * step.timeSeconds);
      return { monitorName: monitor.name, time, seconds: 300, hasValues: true, content };
    });
    await feed(monitor, rows.slice(300, 302));
    await db.recordedStep.createMany({ data });
    await db.checkpoint.deleteMany({ where: { monitorName: monitor.name } });
    await monitor.takeOver();
    expect((await feed(monitor, rows.slice(302, 304))).state).toBe('ok');
    await vi.waitFor(async () => {
      await monitor.settle();
      expect((await memoryOf(monitor)).get('db').firstSeconds).toBe(+data[0]!.time / 1000);
    }, WAITING);
    expect((await feed(monitor, rows.slice(304))).state).toBe('ok');
  });
});
