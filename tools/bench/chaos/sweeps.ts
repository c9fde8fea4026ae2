import { isDeepStrictEqual } from 'node:util';
import type { Client } from '@forewarn/client';
import type { Experiment, SweepRequest } from '@forewarn/contracts';
import { rungsBefore, survivesRung } from '@forewarn/search';
import { max, range } from 'd3-array';
import { resumeSeconds, runWithKills, WORKERS, type Disruptions } from './random-kills.ts';
import { check } from '../check.ts';
import { ended, LEARNING_RATES, smallConfig, withSite, type Site } from '../modes.ts';

const RANDOM_SWEEP = {
  dataset: 'shop',
  config: smallConfig(4),
  method: 'random',
  parameters: { ...LEARNING_RATES, 'network.dropout': { min: 0, max: 0.3 } },
  maxTrials: 24,
} satisfies SweepRequest;

const HALVING = { minEpochs: 1, reductionFactor: 2 };
const ADAPTIVE_EPOCHS = 5;
const ADAPTIVE_SWEEP = {
  ...RANDOM_SWEEP,
  config: smallConfig(ADAPTIVE_EPOCHS),
  method: 'tpe',
  earlyStopping: HALVING,
  maxTrials: 16,
} satisfies SweepRequest;

async function trialsOf(client: Client, sweep: string): Promise<Experiment[]> {
  await ended(() => client.getSweep(sweep));
  return (await client.listExperiments({ sweep })).reverse();
}

/** The model file's hash covers every weight. */
async function resultsOf(client: Client, trials: Experiment[]): Promise<object[]> {
  const results = [];
  for (const { config, metrics, stages } of trials) {
    const { curve } = await client.getJob(stages[2]!.id);
    results.push({ config, metrics, curve, model: stages[3]!.artifact });
  }
  return results;
}

export function undisturbedResults(): Promise<object[]> {
  return withSite({ mode: 'embedded', workers: WORKERS }, async ({ deployment: { client } }) => {
    const { id } = await client.submitSweep(RANDOM_SWEEP);
    return resultsOf(client, await trialsOf(client, id));
  });
}

async function checkEndedOnce(
  client: Client,
  trials: Experiment[],
  expected: number,
): Promise<void> {
  let once = 0;
  for (const { id, status } of trials) {
    const log = await client.getExperimentLog(id);
    const ends = log.filter(
      ({ type, data }) =>
        type === 'experiment' && data.status !== 'queued' && data.status !== 'running',
    );
    const results = log.filter(({ type, data }) => type === 'job' && data.status === 'succeeded');
    const stagesOnce = new Set(results.map(({ data }) => data.job)).size === results.length;
    if (ends.length === 1 && stagesOnce && (status === 'succeeded' || status === 'pruned')) once++;
  }
  check(
    once === expected && trials.length === expected,
    `${once} of ${expected} trials ended exactly once, and none of those failed`,
  );
  const open = trials.flatMap(({ stages }) => stages).filter((job) => !job.finishedAt);
  check(open.length === 0, `nothing stays running (${open.length} unfinished jobs)`);
}

function describe(
  { kills, redisFlushes, postgresRestarts }: Disruptions,
  { servers }: Site,
): string {
  const upsets = servers
    ? `, ${redisFlushes} Redis flushes, ${postgresRestarts} Postgres crashes`
    : '';
  return `${kills.worker} workers and ${kills.api} APIs killed${upsets}`;
}

export async function randomSweepWithKills(
  site: Site,
  undisturbed: object[],
  random: () => number,
): Promise<void> {
  const { client } = site.deployment;
  const { id } = await client.submitSweep(RANDOM_SWEEP);
  const disruptions = await runWithKills(site, id, 24, random);
  const { kills, redisFlushes, postgresRestarts } = disruptions;
  check(
    kills.api + kills.worker >= 20 &&
      kills.api * kills.worker > 0 &&
      (!site.servers || redisFlushes * postgresRestarts > 0),
    `random sweep: ${describe(disruptions, site)}`,
  );
  const trials = await trialsOf(client, id);
  await checkEndedOnce(client, trials, RANDOM_SWEEP.maxTrials);
  const results = await resultsOf(client, trials);
  const same = results.filter((result, i) => isDeepStrictEqual(result, undisturbed[i])).length;
  check(
    same === RANDOM_SWEEP.maxTrials,
    `${same} trials have the figures, loss curve and model file of the undisturbed run`,
  );
  let fromCheckpoint = 0;
  for (const { stages } of trials) {
    const { logs } = await client.getJob(stages[2]!.id);
    if (logs.some(({ message }) => message.endsWith('from a checkpoint'))) fromCheckpoint++;
  }
  const seconds = await resumeSeconds(site, disruptions);
  check(
    max(seconds)! <= 15,
    `${seconds.length} killed jobs resumed, the slowest after ${max(seconds)?.toFixed(1)} s (limit 15); ${fromCheckpoint} trials went on from a checkpoint`,
  );
}

/** The decisions that the stored loss curves call for, in the order of the trials. */
async function dueDecisions(client: Client, trials: Experiment[]): Promise<object[]> {
  const due: { trial: number; epoch: number; validationLoss: number; survived: boolean }[] = [];
  for (const { trial, stages } of trials) {
    const { curve } = await client.getJob(stages[2]!.id);
    for (const epoch of rungsBefore(ADAPTIVE_EPOCHS, HALVING)) {
      const validationLoss = curve[epoch - 1]?.validationLoss ?? NaN;
      const earlier = due.filter((d) => d.epoch === epoch).map((d) => d.validationLoss);
      const survived = survivesRung(validationLoss, earlier, HALVING);
      due.push({ trial: trial!, epoch, validationLoss, survived });
      if (!survived) break;
    }
  }
  return due;
}

export async function adaptiveSweepWithKills(site: Site, random: () => number): Promise<void> {
  const { client } = site.deployment;
  const { id, maxTrials } = await client.submitSweep(ADAPTIVE_SWEEP);
  const disruptions = await runWithKills(site, id, 8, random);
  check(disruptions.hits.length > 0, `TPE and ASHA: ${describe(disruptions, site)}`);
  const trials = await trialsOf(client, id);
  await checkEndedOnce(client, trials, maxTrials);
  const log = (await client.getSweepLog(id)).reverse().map(({ data }) => data);
  const suggested = log.filter((data) => 'parameters' in data).map((data) => data.trial);
  check(
    isDeepStrictEqual(suggested, range(1, maxTrials + 1)),
    `each of ${suggested.length} suggestions was committed once`,
  );
  const decisions = log
    .filter((data) => 'survived' in data)
    .toSorted((a, b) => Number(a.trial) - Number(b.trial));
  const pruned = trials.filter(({ status }) => status === 'pruned').length;
  check(
    pruned > 0 && isDeepStrictEqual(decisions, await dueDecisions(client, trials)),
    `each of ${decisions.length} pruning decisions was committed once, and follows from the curves alone (${pruned} pruned)`,
  );
}
