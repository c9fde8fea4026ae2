import type { Job } from '@forewarn/contracts';
import { awaitJob, hasEnded, requestTask } from '@forewarn/orchestration';
import { TaskNeeded } from '@forewarn/registry';
import type { Queries } from '@forewarn/store';
import type { Call, Services } from './route.ts';

/** Ends a call with a 202. Only a route that declares `mayWait` throws it. */
export class JobPendingError extends Error {
  constructor(readonly job: Job) {
    super(`waiting for job ${job.id}`);
  }
}

/** Commits a change that may need a job's result: starts that job, and waits up to `waitMs` for it. */
export async function afterTask<T extends object>(
  { db, queue, log }: Services,
  { commit }: Call,
  waitMs: number,
  change: (tx: Queries) => Promise<T>,
): Promise<T> {
  const deadline = waitMs ? AbortSignal.timeout(waitMs) : AbortSignal.abort();
  for (;;) {
    try {
      return await commit(change);
    } catch (error) {
      if (!(error instanceof TaskNeeded)) throw error;
      const { id } = await db.$transaction((tx) => requestTask(tx, error.request));
      queue.dispatch().catch((failure: Error) => log.error(failure));
      const job = await awaitJob(db, id, deadline);
      if (!hasEnded(job)) throw new JobPendingError(job);
    }
  }
}
