import { LEAST_IMPORTANCE_TRIALS, type Importance, type Sweep } from '@forewarn/contracts';
import { importances, type Point } from '@forewarn/search';
import type { Queries } from '@forewarn/store';

/** How much each parameter moves the sweep's metric, over the trials that have it. */
export async function getImportance(db: Queries, sweep: Sweep): Promise<Importance> {
  const rows = await db.trial.findMany({
    where: { sweepId: sweep.id, mean: { not: null } },
    orderBy: { number: 'asc' },
    select: { parameters: true, mean: true },
  });
  const trials = rows.map(({ parameters, mean }) => ({
    point: parameters as Point,
    result: mean!,
  }));
  return {
    metric: sweep.metric.name,
    trials: trials.length,
    parameters:
      sweep.study || trials.length < LEAST_IMPORTANCE_TRIALS
        ? []
        : importances(sweep.parameters, trials),
  };
}
