import type { Client } from '@forewarn/client';
import type { Score } from '@forewarn/contracts';
import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { readQuery } from '../session/queries.ts';

/** Fits in one page of the API. The server keeps the most alarming score of each period. */
const MAX_SCORES = 400;

export interface ScoredStretch {
  fromMs: number;
  toMs: number;
  /** Oldest first. */
  scores: Score[];
}

/** With no `toMs`, it ends now, and moves on with the clock. */
type Span = { toMs?: number } & ({ fromMs: number } | { seconds: number });

async function fetchScores(client: Client, monitor: string, span: Span): Promise<ScoredStretch> {
  const toMs = span.toMs ?? Date.now();
  const fromMs = 'fromMs' in span ? span.fromMs : toMs - 1000 * span.seconds;
  const scores = await client.listScores(monitor, {
    from: new Date(fromMs).toISOString(),
    to: new Date(toMs).toISOString(),
    everySeconds: Math.max(1, Math.ceil((toMs - fromMs) / 1000 / MAX_SCORES)),
  });
  return { fromMs, toMs, scores: scores.reverse() };
}

export const useScores = (monitor: string, span: Span): UseQueryResult<ScoredStretch> =>
  useQuery(
    readQuery(['scores', monitor, span], (client) => fetchScores(client, monitor, span), {
      placeholderData: keepPreviousData,
      // A week of scores takes the database a while, and its chart hardly moves.
      refetchInterval: ({ state: { data } }) =>
        Math.min(60_000, Math.max(3000, data ? (data.toMs - data.fromMs) / MAX_SCORES / 2 : 0)),
    }),
  );
