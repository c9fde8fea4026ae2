import { runStatusSchema, type Sweep, type SweepSettings } from '@forewarn/contracts';
import type { Prisma, Queries, Row } from '@forewarn/store';
import { settingsOf } from './settings.ts';
import { secondsLeft } from './time-budget.ts';

/** Kept on the sweep's row, so that reading a sweep does not read its trials. */
export type SweepSummary = Pick<Sweep, 'counts' | 'best'> & {
  /** How many trials have ended since the sweep's `startedAt`, and when the latest did. */
  pace: { trials: number; until: string | null };
};

/** Best first, then those with no mean. A study stays in the order of its trials. */
export function ranking({ study, metric }: SweepSettings): Prisma.TrialOrderByWithRelationInput[] {
  const sort = metric.goal === 'minimize' ? 'asc' : 'desc';
  return study ? [{ number: 'asc' }] : [{ mean: { sort, nulls: 'last' } }, { number: 'asc' }];
}

export function toTrialResult(trial: Row.Trial): NonNullable<Sweep['best']> {
  return {
    trial: trial.number,
    parameters: trial.parameters as NonNullable<Sweep['best']>['parameters'],
    mean: trial.mean,
    spread: trial.spread,
    experiment: trial.bestExperiment,
  };
}

export async function summaryOf(tx: Queries, sweep: Row.Sweep): Promise<SweepSummary> {
  const settings = settingsOf(sweep);
  const where = { sweepId: sweep.id };
  const groups = await tx.trial.groupBy({ by: 'status', where, _count: true });
  const counts = runStatusSchema.options.map((status) => [
    status,
    groups.find((group) => group.status === status)?._count ?? 0,
  ]);
  const first = await tx.trial.findFirst({ where, orderBy: ranking(settings) });
  const ended = await tx.trial.aggregate({
    where: { ...where, finishedAt: { gte: sweep.startedAt } },
    _count: true,
    _max: { finishedAt: true },
  });
  return {
    counts: Object.fromEntries(counts),
    best: first && first.mean !== null && !settings.study ? toTrialResult(first) : null,
    pace: { trials: ended._count, until: ended._max.finishedAt?.toISOString() ?? null },
  };
}

/** The time that the remaining trials take at the pace so far, or those that its budget allows. */
export function etaSecondsOf(sweep: Row.Sweep): number | null {
  const { counts, pace } = sweep.summary as SweepSummary;
  if (sweep.status !== 'running' || !pace.until) return null;
  const ended = counts.succeeded + counts.failed + counts.cancelled + counts.pruned;
  const until = Date.parse(pace.until);
  const msPerTrial = (until - sweep.startedAt.getTime()) / pace.trials;
  const endsAt = until + (settingsOf(sweep).maxTrials - ended) * msPerTrial;
  const budgetedSeconds =
    secondsLeft(sweep) + ((counts.queued + counts.running) * msPerTrial) / 1000;
  return Math.max(0, Math.ceil(Math.min((endsAt - Date.now()) / 1000, budgetedSeconds)));
}
