import { resolveConfig } from '@forewarn/contracts';
import { runPipeline } from '@forewarn/pipeline';
import { rollBack } from '@forewarn/registry';
import { parseModelFile, serialiseModel } from '@forewarn/scoring';
import { folderWith } from '@forewarn/test/folders.ts';
import { alertChecker } from '@forewarn/test/outages/check.ts';
import { play, randomScript } from '@forewarn/test/outages/script.ts';
import { MODEL_CONFIGS, writeHealthyDataset } from '@forewarn/test/outages/system.ts';
import { describe, expect, test } from 'vitest';
import * as live from '../src/index.ts';
import { alertsOf, db, force, incidentsOf, register, rig } from './rig.ts';

const dir = folderWith();
writeHealthyDataset(dir);
const train = async (config) => (await runPipeline(dir, resolveConfig(config))).modelFile;
const [first, second] = [await train(MODEL_CONFIGS[0]), await train(MODEL_CONFIGS[1])];
const deaf = serialiseModel({
  ...parseModelFile(second),
  thresholds: { warning: 99, clear: 99, critical: 99 },
  config: resolveConfig({ model: 'ratio' }),
});

async function start(promoted = second) {
  const monitor = await rig(first);
  const { name } = monitor;
  await register(name, promoted);
  const driver = {
    async send(samples) {
      await monitor.send({ samples });
      await live.flushMonitor(db, name);
      await monitor.settle();
    },
    async sendPart(samples) {
      await monitor.send({ samples });
      await monitor.settle();
    },
    async interrupt(kind) {
      if (kind === 'kill') await monitor.takeOver();
      else if (kind === 'promotion') await force(name, 2);
      else await db.$transaction((tx) => rollBack(tx, name, {}, 'test'));
    },
  };
  return { name, driver, monitor };
}

const wait = (seconds, kind?) => ({
  kind: 'wait',
  seconds,
  interruption: kind && { kind, afterSeconds: 0 },
});
const fault = (service, seconds, factor = 4, isHarmful = false) => ({
  kind: 'fault',
  service,
  seconds,
  factor,
  isHarmful,
});
const [recovery, silence, back] = ['recovery', 'silence', 'return'].map(
  (kind) => (service, seconds) => ({ kind, service, seconds }),
) as any;
const gap = (gapSeconds, seconds) => ({ kind: 'gap', gapSeconds, seconds });
const outage = [fault('db', 180, 4, true), '+critical db, +warning db'];
const end = [recovery('db', 150), '-critical db, -warning db'];

describe('outages', () => {
  // Each scene is followed by the alerts that fired (+) and were resolved (-) in it.
  // prettier-ignore
  test.each([
    ['a culprit that falls silent is no recovery', [
      outage,
      [silence('db', 100), '+missing db'],
      [recovery('db', 800), ''],
      [back('db', 150), '-critical db, -missing db, -warning db'],
    ]],
    ['nor is a gap of any length', [outage, [gap(300, 120), ''], [gap(900, 120), ''], [gap(86_400, 300), ''], end]],
    ['nor a restart, a promotion or a rollback, even while the culprit is silent', [
      outage,
      [wait(60, 'kill'), ''],
      [silence('db', 100), '+missing db'],
      [wait(700, 'promotion'), ''],
      [back('db', 120), '-missing db'],
      [wait(120, 'rollback'), ''],
      end,
    ]],
    ['nor a promotion to a version that cannot see the fault', [outage, [wait(300, 'promotion'), ''], end], deaf],
    ['a version that is promoted an hour after an outage does not take that for usual', [
      [fault('db', 900), '+warning db'],
      [recovery('db', 3000), '-warning db'],
      [wait(60, 'promotion'), ''],
      outage,
      end,
    ]],
    ['a promotion keeps the fault of a service that was silent before the alarm', [
      [fault('cart', 120), '+warning cart'],
      [recovery('cart', 120), '-warning cart'],
      [silence('db', 600), '+missing db'],
      [fault('mail', 120), '+warning mail'],
      [back('db', 600), '-missing db'],
      [fault('db', 180, 16, true), '+critical db, +warning db'],
      [recovery('mail', 120), '-warning mail'],
      [wait(300, 'promotion'), ''],
      end,
    ]],
    ['a serious fault after a mild one has its own incident', [
      [fault('mail', 180), '+warning mail'],
      [fault('db', 180, 16, true), '+critical db, +warning db'],
      [recovery('mail', 90), '-warning mail'],
      end,
    ]],
    ['four faults 105 s apart are four incidents', ['cart', 'db', 'mail', 'pay'].flatMap((service, i, all) => [
      [fault(service, 90), `+warning ${service}${i ? `, -warning ${all[i - 1]}` : ''}`],
      i < 3 ? [recovery(service, 15), ''] : [recovery(service, 120), '-warning pay'],
    ])],
  ] as any)('%s', async (_, story, promoted) => {
    const { name, driver } = await start(promoted);
    const scenes = [wait(480), ...story.map(([scene]) => scene)];
    const told = new Set();
    const changes: string[] = [];
    for await (const _ of play(scenes, driver)) {
      const news = (await alertsOf(name)).flatMap(({ id, kind, labels, status }) =>
        [...(status === 'firing' ? '+' : '+-')]
          .filter((sign) => !told.has(sign + id) && told.add(sign + id))
          .map((sign) => `${sign}${kind} ${labels.service}`),
      );
      changes.push(news.toSorted().join(', '));
    }
    expect(changes).toEqual(['', ...story.map(([, expected]) => expected)]);

    // The alert, its link and the training label name one suspect.
    for (const { incident, link, service, prediction } of await alertsOf(name))
      if (incident) {
        expect([link.endsWith(incident), prediction!.ranking[0]!.service]).toEqual([true, service]);
        expect((await live.confirmIncident(db, incident, {}, 'test')).service).toBe(service);
      }
    expect((await incidentsOf(name)).filter(({ alarm }) => !alarm!.resolvedAt)).toEqual([]);
  });

  test('a culprit whose telemetry is late takes over the incident that its victim opened', async () => {
    const { name, driver } = await start();
    const late = { ...fault('db', 180, 4, true), late: { service: 'db', seconds: 70 } };
    for await (const _ of play([wait(480), late] as any, driver));
    const alerts = (await alertsOf(name)).map((a) => `${a.kind} ${a.labels.service} ${a.service}`);
    expect(alerts.toSorted()).toEqual(['critical web db', 'warning web db']);
    expect(await incidentsOf(name)).toHaveLength(1);
  });

  test('retiring a silent suspect ends its alarm', async () => {
    const { name, driver } = await start();
    const script = play([wait(480), fault('db', 120), silence('db', 120), wait(20)] as any, driver);
    for (let scene = 0; scene < 3; scene++) await script.next();
    expect(await alertsOf(name, 'firing')).toHaveLength(2);
    await live.retireService(db, name, 'db');
    await script.next();
    expect(await alertsOf(name, 'firing')).toEqual([]);
  });

  test.each(process.env.FOREWARN_TEST_SEEDS?.split(',').map(Number) ?? [1])(
    'no alert is lost, doubled, stuck or resolved too soon: script %i',
    async (seed) => {
      const { name, driver } = await start();
      const check = alertChecker();
      const played: object[] = [];
      for await (const { scene, condition } of play(randomScript(seed, 40), driver)) {
        played.push(scene);
        expect(
          check(condition, await alertsOf(name)),
          played
            .slice(-7)
            .map((each) => JSON.stringify(each))
            .join('\n'),
        ).toEqual([]);
      }
      expect((await alertsOf(name)).length).toBeGreaterThan(5);
    },
  );
});
