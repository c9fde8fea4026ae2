// Today's server opens what the release's stored. The tests are one story, in order.
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { gatePolicySchema, isAlarm, predictionSchema } from '@forewarn/contracts';
import { folderWith } from '@forewarn/test/folders.ts';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { extract } from 'tar';
import { afterAll, expect, test, vi } from 'vitest';
import { startScratchDatabase } from '@forewarn/store';
import { Deployment } from '@forewarn/servers/deployment.ts';
import { WAITING } from '@forewarn/test/waiting.ts';
import {
  BACKUP_ARCHIVE,
  modelPath,
  readPacked,
  RELEASE,
  releasedPredictions,
  STORED_PATH,
} from './fixtures.ts';
import {
  leaveMidAlarm,
  MONITORS,
  readReplies,
  sendCase,
  TARGET,
  type Stored,
} from './mid-alarm.ts';

/** With a build of the release, its own data folder is opened. Otherwise its backup is restored. */
const { FOREWARN_TEST_RELEASE_CLI: releaseCli, DATABASE_URL, REDIS_URL } = process.env;

const postgres = DATABASE_URL && !releaseCli ? await startScratchDatabase(DATABASE_URL) : undefined;
const site = new Deployment(postgres && { DATABASE_URL: postgres.url, REDIS_URL });
afterAll(async () => {
  await site.close();
  await postgres?.close();
});

const SUSPENDED = new RegExp(`no alerts are sent to ${TARGET}.*forewarn target resume`);

async function restoreBackup(): Promise<Stored> {
  const cwd = folderWith();
  await extract({ cwd, file: BACKUP_ARCHIVE });
  const restored = await site.forewarn(['restore', cwd, '--data-dir', site.dataDir]);
  expect(restored).toMatchObject({ code: 0, stderr: expect.stringMatching(SUSPENDED) });
  return readPacked(STORED_PATH);
}
const { replies, sentSeconds } = await (releaseCli
  ? leaveMidAlarm(releaseCli, site)
  : restoreBackup());
const before = replies as any;
await site.startServer(0);

const until = (probe) => vi.waitUntil(probe, WAITING);

test(`everything in ${RELEASE}'s ${releaseCli ? 'data folder' : 'backup'} reads as it did`, async () => {
  const expected = structuredClone(before);
  // These tell of the present, and are not stored.
  for (const monitor of expected['/monitors'].items)
    for (const key of ['state', 'reason', 'health', 'worker']) delete monitor[key];
  // A gate that nobody set follows the default.
  for (const model of expected['/models'].items) model.gate = gatePolicySchema.parse({});
  expect(await readReplies(site, Object.keys(replies))).toMatchObject(expected);

  // The client refuses a config that lacks a key, and the release had no such hold.
  const [experiment] = await site.client.listExperiments();
  expect(experiment!.config.alarm.criticalHoldSeconds).toBe(300);

  await site.succeed('model export shop --out exported.json');
  expect(readFileSync(`${site.dir}/exported.json`)).toEqual(readFileSync(modelPath('default')));
});

test.skipIf(releaseCli)(
  'its restored target is suspended, until one command resumes it',
  async () => {
    expect((await site.forewarn('monitor show shop')).stderr).toMatch(SUSPENDED);
    expect(await (await fetch(`${site.url}/metrics`)).text()).toContain(
      `forewarn_alert_target_suspended{target="${TARGET}"} 1`,
    );
    expect(await site.succeed('target resume')).toContain(`now sent to ${TARGET}`);
    expect(await site.client.listAlertTargets()).toMatchObject([{ suspended: false }]);
  },
);

test(
  'its monitors carry on from mid-alarm, and the alerts that were firing resolve',
  { timeout: 400_000 },
  async () => {
    const { client } = site;
    const notified: any[] = [];
    const url = await serveHttp(async (request, response) => {
      notified.push(JSON.parse(await text(request)));
      response.end();
    });
    // Before any worker runs, since the stored address was of another day's receiver.
    await client.setAlertTarget(TARGET, { kind: 'webhook', url, secret: 'only-for-this-test' });
    await site.stop();
    await site.start(1);

    const scoresOf = async (monitor, role?) =>
      (await client.listScores(monitor, { role }))
        .toReversed()
        .map((score) => predictionSchema.parse(score));
    const eachMonitor = (work) => Promise.all(Object.keys(MONITORS).map(work));
    await eachMonitor(async (monitor) => {
      await sendCase(site, monitor, sentSeconds[monitor]!, Infinity);
      await client.flushMonitor(monitor);
      const lastTime = releasedPredictions(MONITORS[monitor]!.model).at(-1)!.time;
      await until(async () => (await client.getMonitor(monitor)).latest?.time === lastTime);
      expect((await client.getMonitor(monitor)).counts.late).toBe(0);
    });
    // The release counted the rates of spans and log lines towards a service's score in the ranking.
    const decision = ({ time, state, risk, ranking }) => [
      time,
      state,
      risk,
      isAlarm(state) && ranking[0].service,
    ];
    expect((await scoresOf('shop')).map(decision)).toEqual(
      releasedPredictions('default').map(decision),
    );
    expect(await scoresOf('shop', 'shadow')).toEqual(releasedPredictions('anomaly'));
    expect(await scoresOf('long-alarm')).toEqual(releasedPredictions('metrics'));

    const ids = (items) => items.map(({ id }) => id).toSorted();
    const firing = before['/alerts'].items.filter(({ status }) => status === 'firing');
    expect(firing.map(({ kind }) => kind).toSorted()).toEqual([
      'critical',
      'critical',
      'warning',
      'warning',
    ]);
    expect(ids(await client.listAlerts({ status: 'firing' }))).toEqual(ids(firing));
    expect(ids(await client.listIncidents())).toEqual(ids(before['/incidents'].items));

    // The case's healthy start again, as if it followed its end.
    const [first, last] = [0, -1].map(
      (i) => Date.parse(releasedPredictions('default').at(i)!.time) / 1000,
    );
    await eachMonitor((monitor) =>
      sendCase(site, monitor, first! + 60, first! + 300, last! - first! - 60),
    );
    const resolutionOf = ({ id }) =>
      notified.find((alert) => alert.id === id && alert.status === 'resolved');
    await until(() => firing.every(resolutionOf));
    // Labels are an alert's identity to Alertmanager.
    for (const alert of firing) expect(resolutionOf(alert).labels).toEqual(alert.labels);
  },
);
