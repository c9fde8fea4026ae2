// Backs up, expires, restores and deletes a simulated recording, while the server is in use.
// docs/development/benchmarks.md has the method.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { runCli } from '@forewarn/servers/cli.ts';
import { Deployment, until } from '@forewarn/servers/deployment.ts';
import { startPostgres } from '@forewarn/servers/postgres.ts';
import { DUMP_FILE } from '@forewarn/store';
import { max, median, range } from 'd3-array';
import { check } from '../check.ts';
import { chosen, MODES, type Mode } from '../modes.ts';
import { inFolder } from '../saved.ts';
import { prepareProbes, probeDuring } from './probes.ts';
import { addRecording, BLOCK_SECONDS, STEP_SECONDS, tally, type Tally } from './recording.ts';

const MAX_WAIT_MS = 2000;
const MAX_MEGABYTES = 500;
const REPORT_MEMORY = `data:text/javascript,process.on('exit',()=>console.error('maxRSS',process.resourceUsage().maxRSS))`;

const { values } = parseArgs({
  options: {
    hours: { type: 'string', default: '168' },
    services: { type: 'string', default: '200' },
    monitors: { type: 'string', default: '1' },
    mode: { type: 'string', default: 'embedded' },
  },
});
const hours = Number(values.hours);
if (!(hours >= 2)) throw new Error('--hours must be at least 2');
const monitors = range(Number(values.monitors)).map((i) => `recorded-${i + 1}`);

async function withDeployment<T>(mode: Mode, use: (site: Deployment) => Promise<T>): Promise<T> {
  const postgres = mode === 'scale-out' ? await startPostgres() : undefined;
  const site = new Deployment(postgres && { DATABASE_URL: postgres.url });
  try {
    return await use(site);
  } catch (error) {
    console.error(site.server?.output());
    throw error;
  } finally {
    await site.close();
    await postgres?.close();
  }
}

async function checkWaits(
  site: Deployment,
  what: string,
  work: () => Promise<unknown>,
): Promise<void> {
  const { seconds, serverMegabytes, requestMs, notificationMs } = await probeDuring(site, work);
  console.log(
    `${what} took ${seconds.toFixed(0)} s. The server had ${serverMegabytes[0]!.toFixed(0)} MB before, and at most ${max(serverMegabytes)!.toFixed(0)}.`,
  );
  for (const [kind, ms] of Object.entries({ requests: requestMs, notifications: notificationMs }))
    check(
      max(ms)! <= MAX_WAIT_MS,
      `the slowest of ${ms.length} ${kind} took ${max(ms)!.toFixed(0)} ms (median ${median(ms)!.toFixed(0)})`,
    );
}

async function checkMemory({ env, url }: Deployment, command: string[]): Promise<void> {
  const { code, stderr } = await runCli(command, {
    env: { ...env, FOREWARN_URL: url, NODE_OPTIONS: `--import=${REPORT_MEMORY}` },
  });
  if (code !== 0) throw new Error(stderr);
  const megabytes = (1024 * max(stderr.matchAll(/maxRSS (\d+)/g), ([, kib]) => Number(kib))!) / 1e6;
  check(
    megabytes < MAX_MEGABYTES,
    `forewarn ${command[0]} used at most ${megabytes.toFixed(0)} MB`,
  );
}

/** Returns what was recorded at the time of the backup. */
async function backUpAndExpire(site: Deployment, backup: string): Promise<Tally> {
  await site.start(1);
  for (const name of monitors)
    await site.client.createMonitor({ name, retentionHours: hours + 24 });
  await prepareProbes(site);
  await site.stop();
  const startMs = Date.now();
  const endSeconds = BLOCK_SECONDS * Math.floor(startMs / 1000 / BLOCK_SECONDS);
  const endMs = 1000 * endSeconds;
  await addRecording(site, { monitors, hours, services: Number(values.services), endSeconds });
  const recorded = await tally(site, monitors);
  console.log(
    `Simulated ${recorded.steps} steps and scores, ${(recorded.bytes / 1e9).toFixed(2)} GB, in ${((Date.now() - startMs) / 1000).toFixed(0)} s.`,
  );

  await site.start(1);
  await checkWaits(site, 'The backup', () => checkMemory(site, ['backup', backup]));
  console.log(`Its dump has ${(statSync(join(backup, DUMP_FILE)).size / 1e9).toFixed(2)} GB.`);

  // The scores just before the middle are the last to expire.
  const [to, from] = [0, 2 * STEP_SECONDS].map((back) =>
    new Date(endMs - 1000 * (hours * 1800 + back)).toISOString(),
  );
  await checkWaits(site, 'Expiring the older half', async () => {
    for (const name of monitors)
      await site.client.changeMonitor(name, { retentionHours: hours / 2 });
    for (const name of monitors)
      await until(
        'retention',
        async () => (await site.client.listScores(name, { from, to })).length === 0,
      );
  });
  await site.stop();
  const { steps } = await tally(site, monitors);
  const expiredSince = (monitors.length * (Date.now() - endMs)) / 1000 / STEP_SECONDS;
  const half = recorded.steps / 2;
  check(steps <= half && steps >= half - expiredSince - monitors.length, `${steps} steps are left`);
  return recorded;
}

async function restoreAndDelete(site: Deployment, backup: string, recorded: Tally): Promise<void> {
  const startMs = Date.now();
  await checkMemory(site, ['restore', backup, '--data-dir', site.dataDir, '--resume-alerts']);
  console.log(`The restore took ${((Date.now() - startMs) / 1000).toFixed(0)} s.`);
  const restored = await tally(site, monitors);
  check(
    restored.checksum === recorded.checksum,
    `the ${restored.steps} steps and ${restored.scores} scores that were restored have the same checksum`,
  );

  await site.start(1);
  await checkWaits(site, 'The deletion', async () => {
    for (const name of monitors) {
      const askedMs = performance.now();
      await site.client.deleteMonitor(name);
      const ms = performance.now() - askedMs;
      check(ms <= MAX_WAIT_MS, `the request to delete ${name} took ${ms.toFixed(0)} ms`);
      // A new monitor of the same name shows when the old recording is gone.
      await site.client.createMonitor({ name });
      await until(
        'the deletion',
        async () => (await site.client.getMonitor(name)).health.length === 0,
      );
    }
  });
  await site.stop();
  const { steps, scores } = await tally(site, monitors);
  check(steps + scores === 0, `${steps} steps and ${scores} scores are left`);
}

const [mode] = chosen(values.mode, MODES);
await inFolder(undefined, async (backup) => {
  const recorded = await withDeployment(mode!, (site) => backUpAndExpire(site, backup));
  await withDeployment(mode!, (site) => restoreAndDelete(site, backup, recorded));
});
