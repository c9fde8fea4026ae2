// Two models on the same cases. Each resample draws the same cases for both, so that what makes a
// case hard for either cancels out, and what is left is the noise in their difference.
import { isLowerBetter, type PairedFigure, type Scores } from '@forewarn/contracts';
import { quantile, sum } from 'd3-array';
import type { CaseOutcome } from './case-outcome.ts';
import { eachOnce, resamplesOf, type Statistic } from './resampling.ts';
import { SCORES } from './scores.ts';

/** A loss is more than noise if all but this share of the resamples show one. */
const TAIL = 0.05;

export type Pair<T> = Record<'candidate' | 'production', T>;

export const mapPair = <T, U>({ candidate, production }: Pair<T>, map: (one: T) => U): Pair<U> => ({
  candidate: map(candidate),
  production: map(production),
});

/** `resolution` is the least difference that the figure can show, which is always within noise. */
export function pairedFigure(
  { candidate, production }: Pair<Statistic>,
  cases: number,
  { lowerIsBetter = false, resolution = 0 }: { lowerIsBetter?: boolean; resolution?: number } = {},
): PairedFigure {
  const lossOn: Statistic = (counts) => {
    const [after, before] = [candidate(counts), production(counts)];
    if (after === null || before === null) return null;
    return lowerIsBetter ? after - before : before - after;
  };
  const all = eachOnce(cases);
  const loss = lossOn(all);
  const noise = loss === null ? 0 : loss - quantile(resamplesOf(cases).map(lossOn), TAIL)!;
  return {
    candidate: candidate(all),
    production: production(all),
    loss,
    noise: Math.max(noise, resolution),
  };
}

/** Every score. Both lists hold the same cases, in the same order. */
export function pairedScores(outcomes: Pair<CaseOutcome[]>): Record<keyof Scores, PairedFigure> {
  const healthyHours = sum(outcomes.candidate, (o) => o.healthyHours);
  const oneAlarm = healthyHours > 0 ? 1 / healthyHours : 0;
  const figures = (Object.keys(SCORES) as (keyof Scores)[]).map((name) => [
    name,
    pairedFigure(mapPair(outcomes, SCORES[name]), outcomes.candidate.length, {
      lowerIsBetter: isLowerBetter(name),
      resolution: name.endsWith('PerHour') ? oneAlarm : 0,
    }),
  ]);
  return Object.fromEntries(figures);
}
