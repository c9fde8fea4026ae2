// Reads a period of any length into one recording, a few hours at a time.
import type { Progress } from '@forewarn/contracts';
import type { Dependency, Period } from '@forewarn/dataset';
import {
  formatTime,
  inNameOrder,
  Places,
  requireRoom,
  type Call,
  type Recording,
  type Series,
} from '@forewarn/telemetry';
import { max, min, range, sort } from 'd3-array';
import type { Grid, PrometheusClient } from './client.ts';
import type { Plan } from './plan.ts';
import { callsAmong, isAmong, readCalls, readServiceSeries } from './read-series.ts';

/** Keeps each query short, so that the server's other users are not held up behind it. */
const ROWS_PER_QUERY = 360;

export interface History {
  /** From its first row that has a value to its last. With no series, if there is none. */
  recording: Recording;
  calls: Dependency[];
  /** For `SERVICE_KIND`, the PromQL that draws that series. */
  promql: Map<string, string>;
  places: Places;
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

export interface HistoryListeners {
  onProgress?(progress: Progress): void;
  /** Gets each few hours that have data, with their calls, while the next are being read. */
  onPiece?(piece: Recording): Promise<void>;
}

/** The rows from the first that has a value to the last. */
function filledPart(series: Series[], { startSeconds, stepSeconds }: Grid): Recording {
  const first = min(series, ({ values }) => values.findIndex(Number.isFinite)) ?? 0;
  const end = 1 + (max(series, ({ values }) => values.findLastIndex(Number.isFinite)) ?? -1);
  return {
    times: Float64Array.from(range(first, end), (row) => startSeconds + row * stepSeconds),
    stepSeconds,
    series: inNameOrder(
      series.map((each) => ({ ...each, values: each.values.subarray(first, end) })),
    ),
  };
}

export async function readHistory(
  client: PrometheusClient,
  { sets, stepSeconds }: Plan,
  period: Period,
  { onProgress, onPiece }: HistoryListeners = {},
): Promise<History> {
  const visibleSeconds = await client.visibleUntil(period.toSeconds, stepSeconds);
  const grid = gridOver({ ...period, toSeconds: Math.floor(visibleSeconds) + 1 }, stepSeconds);
  const columns = new Map<string, Series>();
  const promql = new Map<string, string>();
  const services = new Set<string>();
  const places = new Places();
  const calls = new Map<string, Call>();

  async function read(piece: Grid, firstRow: number): Promise<Recording | undefined> {
    const isFirst = services.size === 0;
    const series = (await readServiceSeries(client, sets, piece, places)).series.map(
      (found): Series => {
        const { service, kind } = found;
        const column = `${service}_${kind}`;
        if (!columns.has(column)) {
          requireRoom((columns.size + 1) * grid.length, 'The period');
          const values = new Float32Array(grid.length).fill(NaN);
          columns.set(column, { service, modality: 'metrics', kind, values });
        }
        const whole = columns.get(column)!;
        whole.values.set(found.values, firstRow);
        promql.set(column, found.promql);
        services.add(service);
        return { ...whole, values: whole.values.subarray(firstRow, firstRow + piece.length) };
      },
    );
    if (series.length === 0) return undefined;
    const filled = filledPart(series, piece);
    const during = { startSeconds: filled.times[0]!, stepSeconds, length: filled.times.length };
    // A model first sees a system in its opening rows, which end before the calls are next looked for.
    const opening = { ...during, length: Math.min(2, during.length) };
    const found = isFirst ? await readCalls(client, sets, opening, places) : [];
    const own = sort(
      found
        .concat(await readCalls(client, sets, during, places))
        .filter((call) => isAmong(services, call)),
      ({ timeSeconds }) => timeSeconds,
    );
    for (const call of own) calls.set(`${call.caller} ${call.callee}`, call);
    return { ...filled, calls: own };
  }

  const pieces = piecesOf(grid, ROWS_PER_QUERY);
  let taking: Promise<void> | undefined;
  for (const [done, piece] of pieces.entries()) {
    onProgress?.({ done, total: pieces.length, message: formatTime(piece.startSeconds) });
    const [recording] = await Promise.all([read(piece, done * ROWS_PER_QUERY), taking]);
    taking = recording && onPiece?.(recording);
  }
  await taking;
  return {
    recording: filledPart([...columns.values()], grid),
    calls: callsAmong(services, [...calls.values()]).map(([caller, callee]) => ({
      caller,
      callee,
    })),
    promql,
    places,
  };
}
