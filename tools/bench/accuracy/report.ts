// Figures of each subset and their macro mean, with intervals from resampling each subset's cases.
import type { Interval, Scores } from '@forewarn/contracts';
import {
  eachOnce,
  percentileInterval,
  resamplesOf,
  SCORES,
  type CaseOutcome,
} from '@forewarn/evaluation';
import { mean, zip } from 'd3-array';
import { formatEstimate, formatTable } from '@forewarn/cli';

type ScoreName = keyof Scores;

/** The figures that have a target. */
export const HEADLINE = [
  'warned',
  'medianLeadSeconds',
  'falseAlarmsPerHour',
  'hit1',
  'riskAuprc',
  'criticalOnFailing',
  'criticalOnHarmless',
  'falseCriticalsPerHour',
] as const satisfies ScoreName[];

/** One subset's outcomes, and those of the same cases that they are compared with. */
export interface Trial {
  subset: string;
  outcomes: CaseOutcome[];
  reference?: CaseOutcome[];
}

export interface Estimate {
  value: number | null;
  interval: Interval;
}

/** The value on the cases as they are, then on each resample. */
type Draws = (number | null)[];

function drawsOf(name: ScoreName, outcomes: CaseOutcome[], seed: number): Draws {
  const statistic = SCORES[name](outcomes);
  return [eachOnce(outcomes.length), ...resamplesOf(outcomes.length, seed)].map(statistic);
}

/** The macro mean of the trials: of their own figure, the reference's, or the difference on the same draws. */
export function macro(
  trials: Trial[],
  name: ScoreName,
  of: 'outcomes' | 'reference' | 'difference' = 'outcomes',
): Estimate {
  const draws = trials.map((trial, seed): Draws => {
    if (of !== 'difference') return drawsOf(name, trial[of]!, seed);
    const others = drawsOf(name, trial.reference!, seed);
    return drawsOf(name, trial.outcomes, seed).map((own, i) =>
      own === null || others[i] === null ? null : own - others[i]!,
    );
  });
  const [value = null, ...resampled] = zip(...draws).map((values) => mean(values) ?? null);
  const exact = trials.length === 1 && of !== 'difference' && SCORES[name](trials[0]![of]!).exact;
  return { value, interval: exact || percentileInterval(resampled) };
}

export const show = ({ value, interval }: Estimate): string => formatEstimate(value, interval);

/** A row for each group of trials, and under it the comparison with their reference if they have one. */
export function printRows(
  title: string,
  groups: [label: string, Trial[]][],
  referenceName: string = '',
): void {
  const rows = groups.flatMap(([label, trials]) => {
    const row = (heading: string, of: Parameters<typeof macro>[2]): string[] => [
      heading,
      ...HEADLINE.map((name) => show(macro(trials, name, of))),
    ];
    return [
      row(label, 'outcomes'),
      ...(trials.every((trial) => trial.reference)
        ? [row(`  ${referenceName}`, 'reference'), row('  difference', 'difference')]
        : []),
    ];
  });
  console.log(`\n${title}\n${formatTable(['', ...HEADLINE], rows)}`);
}

export function printTrials(title: string, trials: Trial[], referenceName?: string): void {
  const each = trials.map((trial): [string, Trial[]] => [trial.subset, [trial]]);
  printRows(title, trials.length > 1 ? [...each, ['mean', trials]] : each, referenceName);
}
