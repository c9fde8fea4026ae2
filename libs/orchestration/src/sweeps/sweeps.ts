import {
  ConflictError,
  NotFoundError,
  type Page,
  type ParsedSweepRequest,
  type Sweep,
  type SweepQuery,
} from '@forewarn/contracts';
import { findPage, getDataset, type Queries, type Row } from '@forewarn/store';
import { sum } from 'd3-array';
import { restartExperiments, stopExperiments } from '../experiments.ts';
import { logSweep } from '../logs.ts';
import type { Pipeline } from '../plan.ts';
import { reschedule, lockSchedule } from '../schedule.ts';
import { sweepTitle } from '../titles.ts';
import { advanceSweep, updateSweep } from './advance.ts';
import { resolveSweep, settingsOf } from './settings.ts';
import { etaSecondsOf, type SweepSummary } from './summary.ts';
import { secondsLeft, spentSeconds } from './time-budget.ts';
import { updateTrials } from './trials.ts';

function toSweep(row: Row.Sweep): Sweep {
  const { counts, best } = row.summary as SweepSummary;
  const settings = settingsOf(row);
  return {
    id: row.id,
    name: row.name,
    title: sweepTitle(row),
    status: row.status,
    dataset: `${row.datasetName}@${row.datasetVersion}`,
    counts,
    best,
    etaSeconds: etaSecondsOf(row),
    outOfTime: secondsLeft(row) === 0 && sum(Object.values(counts)) < settings.maxTrials,
    ...settings,
    createdBy: row.createdBy,
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
  };
}

async function findSweep(db: Queries, id: string): Promise<Row.Sweep> {
  const row = await db.sweep.findUnique({ where: { id } });
  if (row) return row;
  throw new NotFoundError(`there is no sweep ${id}. Use the id that "forewarn sweep" printed.`);
}

export async function getSweep(db: Queries, id: string): Promise<Sweep> {
  return toSweep(await findSweep(db, id));
}

export function listSweeps(db: Queries, query: SweepQuery): Promise<Page<Sweep>> {
  return findPage(
    'seq',
    query,
    (page) => db.sweep.findMany({ ...page, where: { ...page.where, status: query.status } }),
    toSweep,
  );
}

/** Records a sweep and its first trials. Dispatch once `tx` has committed. */
export async function submitSweep(
  tx: Queries,
  pipeline: Pipeline,
  request: ParsedSweepRequest,
  actor: string,
): Promise<Sweep> {
  const settings = resolveSweep(request);
  await lockSchedule(tx);
  const dataset = await getDataset(tx, request.dataset);
  const { id } = await tx.sweep.create({
    data: {
      name: request.name,
      datasetName: dataset.name,
      datasetVersion: dataset.version,
      settings: settings as object,
      codeVersion: pipeline.codeVersion,
      summary: {},
      createdBy: actor,
    },
  });
  await logSweep(tx, id, { type: 'sweep', message: 'running', data: { status: 'running' } });
  await advanceSweep(tx, pipeline, id);
  return getSweep(tx, id);
}

/** Stops its unfinished trials, and suggests no more. Cancelling twice changes nothing. */
export async function cancelSweep(tx: Queries, id: string): Promise<Sweep> {
  await lockSchedule(tx);
  const sweep = await findSweep(tx, id);
  if (sweep.status === 'cancelled') return toSweep(sweep);
  if (sweep.status !== 'running')
    throw new ConflictError(`sweep ${id} has ${sweep.status}, so there is nothing to cancel.`);
  await reschedule(tx, () => stopExperiments(tx, { sweepId: id }, 'cancelled'));
  await updateTrials(tx, sweep);
  await updateSweep(tx, sweep, true);
  return getSweep(tx, id);
}

/** Puts a sweep back to work on the trials that have experiments to run again. */
export async function reopenSweep(tx: Queries, pipeline: Pipeline, id: string): Promise<void> {
  await tx.trial.updateMany({
    where: { sweepId: id, finishedAt: { not: null }, experiments: { some: { status: 'queued' } } },
    data: { status: 'queued', finishedAt: null },
  });
  const earlierSeconds = spentSeconds(await findSweep(tx, id));
  const sweep = await tx.sweep.update({
    where: { id },
    data: { status: 'running', startedAt: new Date(), earlierSeconds, finishedAt: null },
  });
  await logSweep(tx, id, { type: 'sweep', message: 'retried', data: { status: 'running' } });
  await advanceSweep(tx, pipeline, id);
  await updateSweep(tx, sweep);
}

/** Runs its failed experiments again. A cancelled sweep also goes on from where it was stopped. */
export async function retrySweep(tx: Queries, pipeline: Pipeline, id: string): Promise<Sweep> {
  await lockSchedule(tx);
  const cancelled = (await findSweep(tx, id)).status === 'cancelled';
  const restarted = await restartExperiments(tx, {
    sweepId: id,
    status: { in: cancelled ? ['failed', 'cancelled'] : ['failed'] },
  });
  if (restarted === 0 && !cancelled)
    throw new ConflictError(`sweep ${id} has no failed trial, so there is nothing to retry.`);
  await reopenSweep(tx, pipeline, id);
  return getSweep(tx, id);
}
