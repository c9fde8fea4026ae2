import { forgetOldCalls, type Database } from '@forewarn/store';
import { endSilentAttempts } from './attempts.ts';
import type { Pipeline } from './plan.ts';
import type { StageQueue } from './queue.ts';
import { repeat } from './repeat.ts';
import { advanceSweeps } from './sweeps/advance.ts';
import { forgetSilentWorkers } from './workers.ts';

const INTERVAL_MS = 2000;

/** Takes jobs back from dead workers, takes sweeps on, and enqueues again whatever the queue has lost. */
export async function reconcile(
  db: Database,
  queue: StageQueue,
  pipeline: Pipeline,
): Promise<void> {
  await endSilentAttempts(db);
  await forgetOldCalls(db);
  await forgetSilentWorkers(db);
  await advanceSweeps(db, pipeline).finally(queue.dispatch);
}

/** Reconciles now and then at intervals. Any number of processes may. */
export function startReconciler(
  db: Database,
  queue: StageQueue,
  pipeline: Pipeline,
  onError: (error: Error) => void,
): { close(): Promise<void> } {
  return repeat(INTERVAL_MS, onError, () => reconcile(db, queue, pipeline));
}
