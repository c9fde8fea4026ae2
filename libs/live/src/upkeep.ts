import { repeat, type Pipeline, type StageQueue } from '@forewarn/orchestration';
import { finishRunning, requestScheduled, startQueued } from './loop/candidates.ts';
import type { Stores } from './loop/recorded-dataset.ts';
import { applyRetention } from './retention.ts';

const CANDIDATES_INTERVAL_MS = 1000;
const CLOCK_INTERVAL_MS = 30_000;

/** What a server does for its monitors unasked. Any number of servers may. */
export function startMonitorUpkeep(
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
    repeat(CLOCK_INTERVAL_MS, onError, async () => {
      await applyRetention(db, Date.now());
      await requestScheduled(db, Date.now());
    }),
  ];
  return { close: async () => void (await Promise.all(loops.map((loop) => loop.close()))) };
}
