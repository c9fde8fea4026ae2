import { isRelease } from './kinds.ts';
import type { Recording, Series, SeriesKey } from './recording.ts';

/** Telemetry on a grid of multiples of the step. The row at time t sums up (t - step, t]. */
export interface Timeline {
  startSeconds: number;
  stepSeconds: number;
  length: number;
  series: Series[];
}

/** One time of a timeline: what the feature fold consumes. */
export interface Row {
  timeSeconds: number;
  series: readonly SeriesKey[];
  /** One per series. NaN is missing. */
  values: ArrayLike<number>;
}

/** A recorded row stays current for this many of its own steps, since the next may come late. */
export const LATE = 1.25;

/**
 * Averages a recording onto the grid, using nothing later than each grid time. A grid row that no
 * recorded row falls in repeats the one before while that is still current, and is missing after.
 * A release is never repeated.
 */
export function toTimeline(
  { times, series, ...recorded }: Recording,
  stepSeconds: number,
): Timeline {
  const startSeconds = Math.ceil(times[0]! / stepSeconds) * stepSeconds;
  // The last grid row is the last that the next recorded row, if there were one, would not alter.
  const nextSeconds = times.at(-1)! + Math.min(recorded.stepSeconds, stepSeconds);
  const length = Math.max(0, Math.ceil((nextSeconds - startSeconds) / stepSeconds));

  const from = new Int32Array(length);
  const to = new Int32Array(length);
  for (let row = 0, next = 0; row < length; row++) {
    const time = startSeconds + row * stepSeconds;
    from[row] = next;
    while (next < times.length && times[next]! <= time) next++;
    to[row] = next;
    if (from[row] === next && time - times[next - 1]! < LATE * recorded.stepSeconds)
      from[row] = next - 1;
  }

  const average = (values: Float32Array, repeats: boolean): Float32Array => {
    const means = new Float32Array(length);
    for (let row = 0; row < length; row++) {
      let sum = 0;
      let count = 0;
      for (let i = repeats ? from[row]! : (to[row - 1] ?? 0); i < to[row]!; i++) {
        if (Number.isNaN(values[i])) continue;
        sum += values[i]!;
        count++;
      }
      means[row] = sum / count;
    }
    return means;
  };
  return {
    startSeconds,
    stepSeconds,
    length,
    series: series.map((s) => ({ ...s, values: average(s.values, !isRelease(s)) })),
  };
}

export function* rowsOf(timeline: Timeline, firstRow: number = 0): Generator<Row> {
  const { series, startSeconds, stepSeconds } = timeline;
  for (let row = firstRow; row < timeline.length; row++)
    yield {
      timeSeconds: startSeconds + row * stepSeconds,
      series,
      values: series.map((s) => s.values[row]!),
    };
}
