// A series of moments, with the places where it breaks off.
import { median, pairs } from 'd3-array';

/** A moment stands for up to this many of the usual steps. After that there is a hole. */
const STALE_STEPS = 3;

export interface Point<T> {
  ms: number;
  /** Absent where a hole begins. */
  item?: T;
}

/** `items` are oldest first. */
export function withHoles<T extends { time: string }>(items: T[]): Point<T>[] {
  const points = items.map((item) => ({ ms: Date.parse(item.time), item }));
  const stepMs = median(pairs(points, (a, b) => b.ms - a.ms)) ?? 1;
  return points.flatMap((point, i): Point<T>[] => {
    const goesOn = (points[i + 1]?.ms ?? Infinity) - point.ms <= STALE_STEPS * stepMs;
    return goesOn ? [point] : [point, { ms: point.ms + stepMs }];
  });
}

/** The one that was in force at `time`. In a hole, none was. */
export const inForceAt = <T extends { time: string }>(items: T[], time: string): T | undefined =>
  withHoles(items).findLast(({ ms }) => ms <= Date.parse(time))?.item;
