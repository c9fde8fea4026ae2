// One clock for all that ages on screen, so that it goes on when no reply comes.
import { useSyncExternalStore } from 'react';

const TICK_MS = 1000;

const listeners = new Set<() => void>();
let nowMs = Date.now();
setInterval(() => {
  nowMs = Date.now();
  for (const listener of listeners) listener();
}, TICK_MS);

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** What `read` makes of the time. The view is drawn again only when that changes. */
export const useClock = <T>(read: (nowMs: number) => T): T =>
  useSyncExternalStore(subscribe, () => read(nowMs));
