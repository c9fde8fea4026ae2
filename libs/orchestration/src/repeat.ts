import { setTimeout } from 'node:timers/promises';

/** How long stopping waits for a round that is stuck on an unreachable server. */
const STOP_WAIT_MS = 2000;

/** Runs `round` now, and again `pauseMs` after each one has ended. */
export function repeat(
  pauseMs: number,
  onError: (error: Error) => void,
  round: (stop: AbortSignal) => Promise<void>,
): { close(): Promise<void> } {
  const stop = new AbortController();
  const rounds = (async () => {
    while (!stop.signal.aborted) {
      await round(stop.signal).catch(onError);
      await setTimeout(pauseMs, null, { signal: stop.signal }).catch(() => {});
    }
  })();
  return {
    async close() {
      stop.abort();
      await Promise.race([rounds, setTimeout(STOP_WAIT_MS, null, { ref: false })]);
    },
  };
}
