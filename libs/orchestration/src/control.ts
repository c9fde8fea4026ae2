// Cancelling and retrying one experiment, which may be part of a sweep.
import { ConflictError, type Experiment } from '@forewarn/contracts';
import type { Queries } from '@forewarn/store';
import { getExperiment, restartExperiments, stopExperiments } from './experiments.ts';
import type { Pipeline } from './plan.ts';
import { reschedule, lockSchedule } from './schedule.ts';
import { advanceSweep } from './sweeps/advance.ts';
import { getSweep, reopenSweep } from './sweeps/sweeps.ts';

/** Jobs that another experiment needs go on. Cancelling twice changes nothing. */
export async function cancelExperiment(
  tx: Queries,
  pipeline: Pipeline,
  id: string,
): Promise<Experiment> {
  await reschedule(tx, () => stopExperiments(tx, { id }, 'cancelled'));
  const experiment = await getExperiment(tx, id);
  if (experiment.status !== 'cancelled')
    throw new ConflictError(
      `experiment ${id} has ended (${experiment.status}), so there is nothing to cancel.`,
    );
  if (experiment.sweep) await advanceSweep(tx, pipeline, experiment.sweep);
  return experiment;
}

/** Runs the stages that a failed or cancelled experiment did not finish. */
export async function retryExperiment(
  tx: Queries,
  pipeline: Pipeline,
  id: string,
): Promise<Experiment> {
  await lockSchedule(tx);
  const { status, sweep } = await getExperiment(tx, id);
  if (status !== 'failed' && status !== 'cancelled')
    throw new ConflictError(
      `experiment ${id} has the status ${status}. Only a failed or cancelled one can be retried.`,
    );
  if (sweep && (await getSweep(tx, sweep)).status === 'cancelled')
    throw new ConflictError(
      `experiment ${id} is part of the cancelled sweep ${sweep}. Retry that.`,
    );
  await restartExperiments(tx, { id });
  if (sweep) await reopenSweep(tx, pipeline, sweep);
  return getExperiment(tx, id);
}
