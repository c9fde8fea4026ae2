// Kills the processes of a deployment at random while a sweep runs.
import { setTimeout } from 'node:timers/promises';
import type { Job, Sweep } from '@forewarn/contracts';
import { sum } from 'd3-array';
import { Redis } from 'ioredis';
import { pidOf, until } from '@forewarn/servers/deployment.ts';
import type { Site } from '../modes.ts';

export const WORKERS = 2;
const API_SHARE = 0.3;
/** Five deaths with no progress fail a job by design, so this spares one that has had three. */
const MAX_HITS = 3;

export interface Disruptions {
  kills: { api: number; worker: number };
  redisFlushes: number;
  postgresRestarts: number;
  /** The attempts that were running on a killed process, and when that had been replaced. */
  hits: { job: Job; atMs: number }[];
  /** When no worker could have taken a job. */
  outages: { fromMs: number; toMs: number }[];
}

async function outage(disruptions: Disruptions, recover: () => Promise<unknown>): Promise<void> {
  const fromMs = Date.now();
  await recover();
  disruptions.outages.push({ fromMs, toMs: Date.now() });
}

async function killSomething(
  { deployment }: Site,
  disruptions: Disruptions,
  random: () => number,
): Promise<void> {
  const { client, outside } = deployment;
  const ours = (pid: number): boolean =>
    !outside || [...deployment.workers].some((w) => w.pid === pid);
  const workers = await until('a worker', async () => {
    const live = (await client.listWorkers()).filter(({ name }) => ours(pidOf(name)));
    return live.length === WORKERS && live;
  });
  const api =
    random() < API_SHARE || (disruptions.kills.worker >= 4 && disruptions.kills.api === 0);
  const worker = workers[Math.floor(random() * workers.length)]!;
  const jobs = (api ? (outside ? [] : workers) : [worker]).flatMap(({ job }) => job ?? []);
  if (jobs.some(({ id }) => disruptions.hits.filter((hit) => hit.job.id === id).length >= MAX_HITS))
    return;
  disruptions.kills[api ? 'api' : 'worker']++;

  if (api) {
    await deployment.server!.stop('SIGKILL');
    await (outside
      ? deployment.startServer(0)
      : outage(disruptions, () => deployment.start(WORKERS)));
  } else if (outside) {
    const victim = [...deployment.workers].find(({ pid }) => pid === pidOf(worker.name))!;
    deployment.workers.delete(victim);
    await victim.stop('SIGKILL');
    await deployment.startWorker();
  } else {
    process.kill(pidOf(worker.name), 'SIGKILL');
    await until('a replacement', async () => {
      const others = (await client.listWorkers()).filter(({ name }) => name !== worker.name);
      return others.length === WORKERS;
    });
  }
  disruptions.hits.push(...jobs.map((job) => ({ job, atMs: Date.now() })));
}

async function upsetServers(
  { servers }: Site,
  disruptions: Disruptions,
  round: number,
): Promise<void> {
  if (servers && round % 4 === 1) {
    const redis = new Redis(servers.redis.url);
    await redis.flushall().finally(() => redis.disconnect());
    disruptions.redisFlushes++;
  }
  if (servers && round % 8 === 3) {
    await outage(disruptions, servers.postgres.restart);
    disruptions.postgresRestarts++;
  }
}

const endedShare = ({ counts, maxTrials }: Sweep): number =>
  (counts.succeeded + counts.failed + counts.pruned) / maxTrials;

/** Makes up to `kills` kills, a few seconds apart, or sooner if the sweep would otherwise end first. */
export async function runWithKills(
  site: Site,
  sweepId: string,
  kills: number,
  random: () => number,
): Promise<Disruptions> {
  const disruptions: Disruptions = {
    kills: { api: 0, worker: 0 },
    redisFlushes: 0,
    postgresRestarts: 0,
    hits: [],
    outages: [],
  };
  const made = (): number => disruptions.kills.api + disruptions.kills.worker;
  for (let round = 0; made() < kills; round++) {
    const sweep = await until('the API', () => site.deployment.client.getSweep(sweepId));
    if (sweep.finishedAt) break;
    await setTimeout(random() * (endedShare(sweep) > (0.8 * made()) / kills ? 300 : 3000));
    await killSomething(site, disruptions, random);
    await upsetServers(site, disruptions, round);
  }
  return disruptions;
}

/** For each attempt that a kill cut short, the seconds from a new worker to the next attempt, outages apart. */
export async function resumeSeconds(
  { deployment }: Site,
  { hits, outages }: Disruptions,
): Promise<number[]> {
  const seconds: number[] = [];
  for (const { job, atMs } of hits) {
    const { logs } = await deployment.client.getJob(job.id);
    const next = logs.find(
      ({ data }) => data.status === 'running' && data.attempt === job.attempt + 1,
    );
    if (!next) continue;
    const resumedMs = Date.parse(next.at);
    const outMs = sum(outages, (o) =>
      Math.max(0, Math.min(o.toMs, resumedMs) - Math.max(o.fromMs, atMs)),
    );
    seconds.push(Math.max(0, resumedMs - atMs - outMs) / 1000);
  }
  return seconds;
}
