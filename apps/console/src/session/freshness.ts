// Whether what is on screen still is what the server says.
import { UnreachableError } from '@forewarn/client';
import { min } from 'd3-array';
import { useClock } from '../widgets/clock.ts';
import { queryClient } from './queries.ts';

/** A reply that takes longer than this is late. */
const LATE_MS = 8000;

const cache = queryClient.getQueryCache();
/** When each query that has no reply yet was first asked. Asking again does not move that. */
const askedMs = new WeakMap<object, number>();

cache.subscribe((event) => {
  if (event.type !== 'updated') return;
  const { query, action } = event;
  if (action.type === 'fetch' && !askedMs.has(query)) askedMs.set(query, Date.now());
  if (action.type === 'success' || action.type === 'error') askedMs.delete(query);
});

/** The time of the oldest reply on screen that the server has failed to renew, if there is one. */
export const useOldSince = (): number | undefined =>
  useClock((nowMs) =>
    min(cache.findAll({ type: 'active' }), (query) => {
      const { data, dataUpdatedAt, error, fetchStatus } = query.state;
      const isLate = fetchStatus === 'fetching' && nowMs - (askedMs.get(query) ?? nowMs) > LATE_MS;
      const isOld = data !== undefined && (isLate || error instanceof UnreachableError);
      return isOld ? dataUpdatedAt : undefined;
    }),
  );
