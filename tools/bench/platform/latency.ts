import { setTimeout } from 'node:timers/promises';
import { quantile } from 'd3-array';
import type { Deployment } from '@forewarn/servers/deployment.ts';
import { check } from '../check.ts';
import { ended, LEARNING_RATES, smallConfig, type Site } from '../modes.ts';
import { addHistory, SWEEPS, TRIALS } from './history.ts';

const LIMIT_MS = 100;
const REQUESTS = 100;

async function timeMs({ url, token }: Deployment, path: string): Promise<number> {
  const beganMs = performance.now();
  const response = await fetch(`${url}/api/v1${path}`, {
    headers: { Authorization: `Bearer ${token}` },
  });
  const body = await response.text();
  if (!response.ok) throw new Error(`${path}: ${body}`);
  return performance.now() - beganMs;
}

function checkP95(what: string, timesMs: number[]): void {
  const p95 = quantile(timesMs, 0.95)!;
  check(
    p95 < LIMIT_MS,
    `${what}: p95 ${p95.toFixed(0)} ms of ${timesMs.length} requests (limit ${LIMIT_MS})`,
  );
}

/** Times pages of 50 with 30,000 experiments stored, at rest and then while a sweep trains. */
export async function benchLatency({ deployment }: Site): Promise<void> {
  const { client } = deployment;
  const request = { dataset: 'shop', method: 'random' as const, parameters: LEARNING_RATES };
  const first = await client.submitSweep({ ...request, config: smallConfig(1), maxTrials: 1 });
  await ended(() => client.getSweep(first.id));
  await deployment.stop();
  await addHistory(deployment);
  await deployment.start(1);

  const { id } = (await client.listSweeps())[SWEEPS / 2]!;
  const pages = [
    '/experiments',
    `/experiments?cursor=${(SWEEPS * TRIALS) / 2}`,
    '/experiments?status=succeeded',
    `/experiments?sweep=${id}`,
    '/jobs',
    '/sweeps',
    `/sweeps/${id}/leaderboard`,
    `/sweeps/${id}/leaderboard?cursor=${TRIALS - 50}`,
  ];
  for (const path of pages) {
    const timesMs = [];
    while (timesMs.length < REQUESTS) timesMs.push(await timeMs(deployment, path));
    checkP95(`${SWEEPS * TRIALS} stored, ${path.replace(id, 'ID')}`, timesMs);
  }

  const busy = await client.submitSweep({ ...request, config: smallConfig(10), maxTrials: 6 });
  const paths = [...pages, `/sweeps/${busy.id}`, '/workers'];
  const timesMs = [];
  while (timesMs.length < 20 * REQUESTS && !(await client.getSweep(busy.id)).finishedAt)
    for (const path of paths) {
      timesMs.push(await timeMs(deployment, path));
      await setTimeout(50);
    }
  checkP95('the same pages while a sweep trains', timesMs);
}
