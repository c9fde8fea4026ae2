// Where faults are minutes apart, an incident's own lead-in is too short to learn what is usual from.
// Its case then borrows the healthy rows before the earlier incidents, moved up to its own first row.
// It borrows only the warm-up, so nothing is decided or taught at a borrowed row.
import type { BorrowedPeriod } from '@forewarn/contracts';
import { isRelease, sliceRecording, type Recording } from '@forewarn/telemetry';
import type { Period } from './case-plan.ts';

/** Grid rows end at multiples of the step, and periods end just before their `toSeconds`. */
const INSTANT_SECONDS = 1e-3;

/**
 * Chooses up to `rows` rows of the grid from the `healthy` periods, which are in time order, newest
 * first. They move by whole steps, to end just before the row of `firstSeconds`.
 */
export function planHistory(
  { times }: Recording,
  healthy: Period[],
  firstSeconds: number,
  stepSeconds: number,
  rows: number,
): { periods: BorrowedPeriod[]; rows: number } {
  const rowOf = (seconds: number): number => Math.ceil(seconds / stepSeconds);
  const periods: BorrowedPeriod[] = [];
  let taken = 0;
  for (const period of healthy.toReversed()) {
    if (taken === rows) break;
    const own = sliceRecording(
      { times, stepSeconds, series: [] },
      period.fromSeconds,
      period.toSeconds,
    ).times;
    if (own.length === 0) continue;
    const lastRow = rowOf(own.at(-1)!);
    const count = Math.min(rows - taken, lastRow - rowOf(own[0]!) + 1);
    periods.unshift({
      fromSeconds: Math.max(own[0]!, (lastRow - count) * stepSeconds + INSTANT_SECONDS),
      toSeconds: period.toSeconds,
      shiftSeconds: (rowOf(firstSeconds) - 1 - taken - lastRow) * stepSeconds,
    });
    taken += count;
  }
  return { periods, rows: taken };
}

function joined<Values extends Float32Array | Float64Array>(parts: Values[], all: Values): Values {
  let at = 0;
  for (const part of parts) {
    all.set(part, at);
    at += part.length;
  }
  return all;
}

/** `own` is a slice of `whole`. A release is not borrowed, as it would seem more recent than it is. */
export function withHistory(
  whole: Recording,
  own: Recording,
  periods: BorrowedPeriod[],
): Recording {
  if (periods.length === 0) return own;
  const borrowed = periods.map(({ fromSeconds, toSeconds, shiftSeconds }): Recording => {
    const { times, series, templates, stepSeconds } = sliceRecording(whole, fromSeconds, toSeconds);
    return {
      stepSeconds,
      times: times.map((time) => time + shiftSeconds),
      series: series.map((s) => (isRelease(s) ? { ...s, values: s.values.map(() => NaN) } : s)),
      templates: templates?.map((t) => ({ ...t, timeSeconds: t.timeSeconds + shiftSeconds })),
    };
  });
  const parts = [...borrowed, own];
  const length = parts.reduce((rows, { times }) => rows + times.length, 0);
  return {
    ...own,
    times: joined(
      parts.map(({ times }) => times),
      new Float64Array(length),
    ),
    series: own.series.map((s, i) => ({
      ...s,
      values: joined(
        parts.map(({ series }) => series[i]!.values),
        new Float32Array(length),
      ),
    })),
    templates: own.templates && parts.flatMap(({ templates = [] }) => templates),
  };
}
