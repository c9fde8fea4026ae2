// Deleting a row frees no disk by itself: a clean-up then removes what nothing refers to.
import { ConflictError } from '@forewarn/contracts';
import {
  paced,
  refuseIfReferredTo,
  type Database,
  type Prisma,
  type Queries,
} from '@forewarn/store';
import { getExperiment } from './experiments.ts';
import { lockSchedule } from './schedule.ts';
import { getSweep } from './sweeps/sweeps.ts';

/** Each takes its log with it. */
const TRIALS_PER_PIECE = 20;
const JOBS_PER_PIECE = 100;

function requireEnded(subject: string, status: string): void {
  if (status === 'queued' || status === 'running')
    throw new ConflictError(`${subject} is ${status}. Cancel it, or wait for it to end.`);
}

const isOrigin = (subject: string): string =>
  `${subject} is the origin of a model version. Delete that version first.`;

export async function deleteExperiment(tx: Queries, id: string): Promise<void> {
  await lockSchedule(tx);
  requireEnded(`experiment ${id}`, (await getExperiment(tx, id)).status);
  const { count } = await tx.experiment
    .deleteMany({ where: { id, sweepId: null } })
    .catch(refuseIfReferredTo(isOrigin(`experiment ${id}`)));
  if (count === 0)
    throw new ConflictError(`experiment ${id} is a trial of a sweep. Delete the sweep instead.`);
}

/** Deletes some of its trials or, once none is left, the sweep. Returns whether that is gone. */
async function deleteSweepPiece(tx: Queries, id: string): Promise<boolean> {
  await lockSchedule(tx);
  requireEnded(`sweep ${id}`, (await getSweep(tx, id)).status);
  const refusal = isOrigin(`a trial of sweep ${id}`);
  if (await tx.modelVersion.count({ where: { experiment: { sweepId: id } } }))
    throw new ConflictError(refusal);
  const trials = await tx.trial.findMany({
    where: { sweepId: id },
    select: { number: true },
    orderBy: { number: 'desc' },
    take: TRIALS_PER_PIECE,
  });
  await tx.trial
    .deleteMany({ where: { sweepId: id, number: { in: trials.map(({ number }) => number) } } })
    .catch(refuseIfReferredTo(refusal));
  if (trials.length === TRIALS_PER_PIECE) return false;
  await tx.sweep.deleteMany({ where: { id } });
  return true;
}

export async function deleteSweep(db: Database, id: string): Promise<void> {
  while (!(await paced(() => db.$transaction((tx) => deleteSweepPiece(tx, id)))));
}

/** Deletes the jobs that ended before `endedBefore`, and belong to no experiment or refreshed graph. */
export async function deleteUnusedJobs(db: Database, endedBefore: Date): Promise<number> {
  const unused: Prisma.JobWhereInput = {
    finishedAt: { lt: endedBefore },
    claims: { none: {} },
    OR: [
      { status: { in: ['failed', 'cancelled'] } },
      { status: 'succeeded', refreshes: { none: {} } },
    ],
  };
  const ids = (await db.job.findMany({ where: unused, select: { id: true } })).map(({ id }) => id);
  let deleted = 0;
  while (ids.length > 0) {
    const where = { ...unused, id: { in: ids.splice(0, JOBS_PER_PIECE) } };
    await paced(() =>
      db.$transaction(async (tx) => {
        await lockSchedule(tx);
        deleted += (await tx.job.deleteMany({ where })).count;
      }),
    );
  }
  return deleted;
}
