// Reads a period of any length into one recording, a few hours at a time.
import type { Progress } from '@forewarn/contracts';
import type { Dependency, Period } from '@forewarn/dataset';
import {
  formatTime,
  inNameOrder,
  requireRoom,
  type Recording,
  type Series,
} from '@forewarn/telemetry';
import { max, min, range } from 'd3-array';
import type { Grid, PrometheusClient } from './client.ts';
import type { Plan } from './plan.ts';
import { callsAmong, readCalls, readServiceSeries } from './read-series.ts';

/** Keeps each query short, so that the server's other users are not held up behind it. */
const ROWS_PER_QUERY = 360;

export interface History {
  /** From its first row that has a value to its last. With no series, if there is none. */
  recording: Recording;
  calls: Dependency[];
  /** For `SERVICE_KIND`, the PromQL that draws that series. */
  promql: Map<string, string>;
}

/** The multiples of the step in a period, which does not hold its end. */
export function gridOver({ fromSeconds, toSeconds }: Period, stepSeconds: number): Grid {
  const first = Math.ceil(fromSeconds / stepSeconds);
  const length = Math.max(0, Math.ceil(toSeconds / stepSeconds) - first);
  return { startSeconds: first * stepSeconds, stepSeconds, length };
}

export const piecesOf = ({ startSeconds, stepSeconds, length }: Grid, rows: number): Grid[] =>
  range(0, length, rows).map((first) => ({
    startSeconds: startSeconds + first * stepSeconds,
    stepSeconds,
    length: Math.min(rows, length - first),
  }));

export async function readHistory(
  client: PrometheusClient,
  { sets, stepSeconds }: Plan,
  period: Period,
  onProgress?: (progress: Progress) => void,
): Promise<History> {
  const visibleSeconds = await client.visibleUntil(period.toSeconds, stepSeconds);
  const grid = gridOver({ ...period, toSeconds: Math.floor(visibleSeconds) + 1 }, stepSeconds);
  const columns = new Map<string, Series>();
  const promql = new Map<string, string>();
  const pieces = piecesOf(grid, ROWS_PER_QUERY);
  for (const [done, piece] of pieces.entries()) {
    onProgress?.({ done, total: pieces.length, message: formatTime(piece.startSeconds) });
    for (const found of (await readServiceSeries(client, sets, piece)).series) {
      const { service, kind } = found;
      const column = `${service}_${kind}`;
      if (!columns.has(column)) {
        requireRoom((columns.size + 1) * grid.length, 'The period');
        const values = new Float32Array(grid.length).fill(NaN);
        columns.set(column, { service, modality: 'metrics', kind, values });
      }
      columns.get(column)!.values.set(found.values, done * ROWS_PER_QUERY);
      promql.set(column, found.promql);
    }
  }

  const series = inNameOrder([...columns.values()]);
  const first = min(series, ({ values }) => values.findIndex(Number.isFinite)) ?? 0;
  const end = 1 + (max(series, ({ values }) => values.findLastIndex(Number.isFinite)) ?? -1);
  const startSeconds = grid.startSeconds + first * stepSeconds;
  const filled = { startSeconds, stepSeconds, length: end - first };
  const calls = series.length > 0 ? await readCalls(client, sets, filled) : [];
  return {
    recording: {
      times: Float64Array.from({ length: end - first }, (_, i) => startSeconds + i * stepSeconds),
      stepSeconds,
      series: series.map((each) => ({ ...each, values: each.values.subarray(first, end) })),
    },
    calls: callsAmong(new Set(series.map(({ service }) => service)), calls).map(
      ([caller, callee]) => ({ caller, callee }),
    ),
    promql,
  };
}
