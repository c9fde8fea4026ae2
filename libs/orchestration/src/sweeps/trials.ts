import { readFigure, type Metrics, type RunStatus, type SweepSettings } from '@forewarn/contracts';
import { suggest, type Point } from '@forewarn/search';
import type { Queries, Row } from '@forewarn/store';
import { deviation, least, mean } from 'd3-array';
import { createExperiment } from '../experiments.ts';
import { logSweep } from '../logs.ts';
import type { Pipeline } from '../plan.ts';
import { UNFINISHED } from '../schedule.ts';
import { asLoss, configAt, searchOf, settingsOf } from './settings.ts';
import { secondsLeft } from './time-budget.ts';

type Run = Pick<Row.Experiment, 'id' | 'status' | 'metrics' | 'error'>;

export const metricOf = ({ metric }: SweepSettings, run: Pick<Run, 'metrics'>): number | null =>
  run.metrics ? readFigure((run.metrics as Metrics).validation, metric.name).value : null;

function isUsable(settings: SweepSettings, point: Point): boolean {
  try {
    configAt(settings, point);
    return true;
  } catch {
    return false;
  }
}

function lossOf(settings: SweepSettings, trial: Pick<Row.Trial, 'status' | 'mean'>): number | null {
  if (trial.status === 'pruned') return Infinity;
  return trial.mean === null ? null : asLoss(settings, trial.mean);
}

/** Commits the next suggestion, with its experiments held. False if the sweep has had its last. */
export async function addTrial(
  tx: Queries,
  { stages }: Pipeline,
  sweep: Row.Sweep,
): Promise<boolean> {
  const settings = settingsOf(sweep);
  const sweepId = sweep.id;
  const trial = (await tx.trial.count({ where: { sweepId } })) + 1;
  if (trial > settings.maxTrials || (trial > 1 && secondsLeft(sweep) === 0)) return false;
  const earlier = await tx.trial.findMany({
    where: { sweepId },
    orderBy: { number: 'asc' },
    select: { parameters: true, mean: true, status: true },
  });
  const history = earlier.map((other) => ({
    point: other.parameters as Point,
    loss: lossOf(settings, other),
  }));
  const parameters = suggest(searchOf(settings), history, (point) => isUsable(settings, point));
  if (!parameters) return false;

  await tx.trial.createMany({ data: { sweepId, number: trial, parameters } });
  const message = `trial ${trial} suggested: ${JSON.stringify(parameters)}`;
  await logSweep(tx, sweepId, { type: 'trial', message, data: { trial, parameters } });
  const config = configAt(settings, parameters);
  const { codeVersion, datasetName: name, datasetVersion: version } = sweep;
  const dataset = await tx.datasetVersion.findUniqueOrThrow({
    where: { name_version: { name, version } },
    select: { name: true, version: true, artifact: true },
  });
  for (const [i, seed] of (settings.seeds ?? [config.seed]).entries())
    await createExperiment(
      tx,
      { stages, codeVersion },
      dataset,
      { ...config, seed },
      {
        createdBy: sweep.createdBy,
        sweepId,
        trialNumber: trial,
        held: true,
        awaitsRungs: i === 0 && settings.earlyStopping !== null,
      },
    );
  return true;
}

function statusOf(runs: Run[]): RunStatus {
  const some = (status: RunStatus): boolean => runs.some((run) => run.status === status);
  if (runs.length === 0) return 'cancelled';
  if (runs.every((run) => run.status === 'queued')) return 'queued';
  if (some('queued') || some('running')) return 'running';
  return (['pruned', 'failed', 'cancelled'] as const).find(some) ?? 'succeeded';
}

type Result = Pick<Row.Trial, 'mean' | 'spread' | 'bestExperiment'>;

function resultOf(settings: SweepSettings, runs: Run[]): Result {
  const values = runs.map((run) => metricOf(settings, run));
  if (values.length === 0 || values.includes(null))
    return { mean: null, spread: null, bestExperiment: null };
  return {
    mean: mean(values)!,
    spread: deviation(values) ?? null,
    bestExperiment: least(runs, (run) => asLoss(settings, metricOf(settings, run)!))!.id,
  };
}

/** Brings unfinished trials into line with their experiments. True if any changed. */
export async function updateTrials(tx: Queries, sweep: Row.Sweep): Promise<boolean> {
  const settings = settingsOf(sweep);
  const select = { id: true, status: true, metrics: true, error: true };
  const trials = await tx.trial.findMany({
    where: { sweepId: sweep.id, ...UNFINISHED },
    orderBy: { number: 'asc' },
    include: { experiments: { select, orderBy: { seq: 'asc' } } },
  });
  const changed = trials.filter((trial) => statusOf(trial.experiments) !== trial.status);
  for (const { sweepId, number, experiments } of changed) {
    const status = statusOf(experiments);
    const result = resultOf(settings, experiments);
    const finishedAt = status === 'queued' || status === 'running' ? null : new Date();
    await tx.trial.updateMany({
      where: { sweepId, number },
      data: { status, finishedAt, ...result },
    });
    const error = status === 'failed' && experiments.find((run) => run.error)?.error;
    const figure =
      result.mean === null ? '' : `, ${settings.metric.name} ${result.mean.toPrecision(4)}`;
    await logSweep(tx, sweepId, {
      type: 'trial',
      message: `trial ${number} ${status}${error ? ` in ${error}` : figure}`,
      data: { trial: number, status, mean: result.mean, spread: result.spread },
    });
  }
  return changed.length > 0;
}
