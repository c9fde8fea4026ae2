import type { Client } from '@forewarn/client';
import type { Monitor, Score } from '@forewarn/contracts';
import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { greatest } from 'd3-array';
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

/** A score speaks for this long, or for two steps. */
const IN_FORCE_SECONDS = 30;

/** The score that was in force at a time, whatever range a chart shows. */
export interface PastMoment {
  time: string;
  score: Score | undefined;
}

export function usePastMoment(
  monitor: Monitor,
  time: string | undefined,
): UseQueryResult<PastMoment> {
  const { name, inUse, stepSeconds } = monitor;
  async function read(client: Client): Promise<PastMoment> {
    const seconds = Math.max(IN_FORCE_SECONDS, 2 * (inUse?.stepSeconds ?? stepSeconds));
    const from = new Date(Date.parse(time!) - 1000 * seconds).toISOString();
    const scores = await client.listScores(name, { from, to: time });
    const score = greatest(scores, (each) => Date.parse(each.time));
    return { time: score?.time ?? time!, score };
  }
  const options = { enabled: time !== undefined, placeholderData: keepPreviousData };
  return useQuery(readQuery(['moment', name, time], read, options));
}
