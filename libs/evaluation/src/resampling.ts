// Readings within a case are far from independent, so it is whole cases that are drawn again.
import type { Interval } from '@forewarn/contracts';
import { quantileSorted, range } from 'd3-array';
import { randomInt, randomLcg } from 'd3-random';

const RESAMPLES = 1000;

/** How many times each case counts. */
export type Counts = Uint16Array;

/** A figure of some cases, as a function of how many times each counts. */
export type Statistic = (counts: Counts) => number | null;

export const eachOnce = (cases: number): Counts => new Uint16Array(cases).fill(1);

/** Draws of as many cases, with replacement. The same arguments give the same draws. */
export function resamplesOf(cases: number, seed: number = 0): Counts[] {
  const draw = randomInt.source(randomLcg(seed))(cases);
  return range(RESAMPLES).map(() => {
    const counts = new Uint16Array(cases);
    for (let i = 0; i < cases; i++) counts[draw()]!++;
    return counts;
  });
}

export const compact = (value: number): number => Number(value.toPrecision(3));

/** The middle 95% of the values that there are. */
export function percentileInterval(values: (number | null)[]): Interval {
  const sorted = values.filter((value) => value !== null).sort((a, b) => a - b);
  if (sorted.length === 0) return null;
  return [compact(quantileSorted(sorted, 0.025)!), compact(quantileSorted(sorted, 0.975)!)];
}

/** The sum of each case's part over the sum of its whole. */
export function ratioOf(parts: number[], wholes: number[]): Statistic {
  return (counts) => {
    let part = 0;
    let whole = 0;
    for (let i = 0; i < counts.length; i++) {
      part += counts[i]! * parts[i]!;
      whole += counts[i]! * wholes[i]!;
    }
    return whole > 0 ? part / whole : null;
  };
}

/** Over the cases that have a value. */
export function medianOf(values: (number | undefined)[]): Statistic {
  const ascending = [...values.keys()]
    .filter((i) => values[i] !== undefined)
    .toSorted((a, b) => values[a]! - values[b]!);
  return (counts) => {
    const drawn: number[] = [];
    for (const i of ascending) for (let n = 0; n < counts[i]!; n++) drawn.push(values[i]!);
    return quantileSorted(drawn, 0.5) ?? null;
  };
}
