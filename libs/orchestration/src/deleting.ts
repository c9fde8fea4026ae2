// Deleting a row frees no disk by itself: a clean-up then removes what nothing refers to.
import { ConflictError } from '@forewarn/contracts';
import { refuseIfReferredTo, type Queries } from '@forewarn/store';
import { getExperiment } from './experiments.ts';
import { lockSchedule } from './schedule.ts';
import { getSweep } from './sweeps/sweeps.ts';

function requireEnded(subject: string, status: string): void {
  if (status === 'queued' || status === 'running')
    throw new ConflictError(`${subject} is ${status}. Cancel it, or wait for it to end.`);
}

const keptForLineage = (subject: string): ((error: unknown) => never) =>
  refuseIfReferredTo(`${subject} is the origin of a model version. Delete that version first.`);

export async function deleteExperiment(tx: Queries, id: string): Promise<void> {
  await lockSchedule(tx);
  requireEnded(`experiment ${id}`, (await getExperiment(tx, id)).status);
  const { count } = await tx.experiment
    .deleteMany({ where: { id, sweepId: null } })
    .catch(keptForLineage(`experiment ${id}`));
  if (count === 0)
    throw new ConflictError(`experiment ${id} is a trial of a sweep. Delete the sweep instead.`);
}

export async function deleteSweep(tx: Queries, id: string): Promise<void> {
  await lockSchedule(tx);
  requireEnded(`sweep ${id}`, (await getSweep(tx, id)).status);
  await tx.sweep.deleteMany({ where: { id } }).catch(keptForLineage(`a trial of sweep ${id}`));
}

/** Deletes the jobs that ended before `endedBefore`, and belong to no experiment or refreshed graph. */
export async function deleteUnusedJobs(tx: Queries, endedBefore: Date): Promise<number> {
  await lockSchedule(tx);
  const { count } = await tx.job.deleteMany({
    where: {
      finishedAt: { lt: endedBefore },
      claims: { none: {} },
      OR: [
        { status: { in: ['failed', 'cancelled'] } },
        { status: 'succeeded', refreshes: { none: {} } },
      ],
    },
  });
  return count;
}
