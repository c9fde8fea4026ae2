import { repeat, type Pipeline, type StageQueue } from '@forewarn/orchestration';
import { finishRunning, requestScheduled, startQueued } from './candidates.ts';
import type { Stores } from './recorded-dataset.ts';

const CANDIDATES_INTERVAL_MS = 1000;
const SCHEDULE_INTERVAL_MS = 30_000;

/** Requests the candidates that are scheduled, and sees each one through. Any number of servers may. */
export function startRetraining(
  stores: Stores,
  pipeline: Pipeline,
  queue: StageQueue,
  onError: (error: Error) => void,
): { close(): Promise<void> } {
  const { db } = stores;
  const loops = [
    repeat(CANDIDATES_INTERVAL_MS, onError, async () => {
      await finishRunning(db);
      if (await startQueued(stores, pipeline)) await queue.dispatch();
    }),
    repeat(SCHEDULE_INTERVAL_MS, onError, () => requestScheduled(db, Date.now())),
  ];
  return { close: async () => void (await Promise.all(loops.map((loop) => loop.close()))) };
}
