import type { Figures, Interval, Scores } from '@forewarn/contracts';
import { sum } from 'd3-array';
import {
  outcomeOf,
  readingsOf,
  type CaseOutcome,
  type Protocol,
  type Reading,
  type ReplayedCase,
} from './case-outcome.ts';
import { eachOnce, percentileInterval, resamplesOf } from './resampling.ts';
import { CASE_FIGURES, SCORES } from './scores.ts';

const ESTIMATORS = { ...SCORES, ...CASE_FIGURES };
type FigureName = keyof typeof ESTIMATORS;

export const outcomesOf = (cases: ReplayedCase[], protocol: Protocol): CaseOutcome[] =>
  cases.map((replayed) => outcomeOf(replayed, readingsOf(replayed, protocol), protocol));

/** With no intervals. */
export const scoresOf = (outcomes: CaseOutcome[]): Scores =>
  Object.fromEntries(
    Object.entries(SCORES).map(([name, score]) => [
      name,
      score(outcomes)(eachOnce(outcomes.length)),
    ]),
  ) as Scores;

/** The named figures, each with its 95% interval. */
export function estimate<Name extends FigureName>(
  names: readonly Name[],
  outcomes: CaseOutcome[],
): { scores: Record<Name, number | null>; intervals: Record<Name, Interval> } {
  const resamples = resamplesOf(outcomes.length);
  const scores = {} as Record<Name, number | null>;
  const intervals = {} as Record<Name, Interval>;
  for (const name of names) {
    const statistic = ESTIMATORS[name](outcomes);
    scores[name] = statistic(eachOnce(outcomes.length));
    intervals[name] =
      statistic.exact === undefined
        ? percentileInterval(resamples.map(statistic))
        : statistic.exact;
  }
  return { scores, intervals };
}

export function figuresOf(cases: ReplayedCase[], protocol: Protocol): Figures {
  const outcomes = outcomesOf(cases, protocol);
  const { scores, intervals } = estimate(Object.keys(ESTIMATORS) as FigureName[], outcomes);
  const healthyHours = sum(outcomes, (o) => o.healthyHours);
  const falseAlarms = sum(outcomes, (o) => o.falseAlarms);
  return {
    cases: cases.length,
    failing: outcomes.filter((o) => o.kind === 'failing').length,
    healthyHours,
    ...scores,
    falseAlarmsPerHourUpper95: healthyHours > 0 ? poissonUpper95(falseAlarms) / healthyHours : null,
    intervals,
    baseline: baselineOf(cases, protocol, scores.baseRate ?? 0),
  };
}

/** An alarm that is always on, a ranking drawn by chance, and a risk that is always the base rate. */
function baselineOf(cases: ReplayedCase[], protocol: Protocol, baseRate: number): Scores {
  const alwaysOn = (reading: Reading): Reading => ({
    ...reading,
    state: reading.state === 'unknown' ? 'unknown' : 'critical',
    risk: baseRate,
  });
  const outcomes = cases.map((replayed) => ({
    ...outcomeOf(replayed, readingsOf(replayed, protocol).map(alwaysOn), protocol),
    byChance: true,
  }));
  return scoresOf(outcomes);
}

/** The one-sided 95% bound on a Poisson mean, by Byar's approximation, which is within 1%. */
function poissonUpper95(count: number): number {
  const n = count + 1;
  return n * (1 - 1 / (9 * n) + 1.645 / (3 * Math.sqrt(n))) ** 3;
}
