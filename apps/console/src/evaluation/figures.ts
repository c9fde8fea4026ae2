// What each figure is called and how it is written. docs/evaluation.md defines them.
import type { Figures, Interval, Metrics, Scores } from '@forewarn/contracts';
import { formatFigure } from '../format.ts';
import type { Column } from '../widgets/data-table.tsx';

export type ScoreName = keyof Scores;

export const FIGURE_LABELS: Record<ScoreName, string> = {
  warned: 'Failures warned of',
  medianLeadSeconds: 'Median lead (s)',
  warnedBeforeFirstViolation: 'Warned before the first bad sample',
  falseAlarmsPerHour: 'False alarms an hour',
  falseCriticalsPerHour: 'False criticals an hour',
  hit1: 'Right service first',
  hit3: 'Right service in the top 3',
  hit5: 'Right service in the top 5',
  mrr: 'Mean reciprocal rank',
  riskAuprc: 'Risk AUPRC',
  riskBrier: 'Risk Brier score',
  criticalOnFailing: 'Critical on failing faults',
  criticalOnHarmless: 'Critical on harmless faults',
  windowPrecision: 'Window precision',
  windowRecall: 'Window recall',
  windowF1: 'Window F1',
  windowHit5: 'Window hit in the top 5',
};

export const SCORE_NAMES = Object.keys(FIGURE_LABELS) as ScoreName[];
export const HEADLINES: ScoreName[] = [
  'warned',
  'medianLeadSeconds',
  'falseAlarmsPerHour',
  'hit1',
  'riskAuprc',
];

export const BASELINE =
  'The baseline is an alarm that is always on, services ranked by chance, and a constant risk.';

export function formatScore(name: string, value: number | null | undefined): string {
  if (name === 'medianLeadSeconds') return formatFigure(value, 0);
  return formatFigure(value, name === 'riskBrier' ? 3 : 2);
}

export const formatInterval = (name: string, interval: Interval): string =>
  interval?.map((end) => formatScore(name, end)).join(' to ') ?? '';

/** Test figures where there are any, since thresholds were set on the validation cases. */
export const fairest = ({ test, validation }: Metrics): Figures => test ?? validation;

const SHORT_LABELS: Partial<Record<ScoreName, string>> = {
  warned: 'Warned',
  medianLeadSeconds: 'Lead\u00a0(s)',
  falseAlarmsPerHour: 'False alarms/h',
  hit1: 'Hit@1',
  hit3: 'Hit@3',
  criticalOnFailing: 'Critical, failing',
  criticalOnHarmless: 'Critical, harmless',
};

export function scoreColumns<Row>(
  names: string[],
  read: (row: Row) => Partial<Record<ScoreName, number | null>> | null | undefined,
): Column<Row>[] {
  return (names as ScoreName[]).map((name) => ({
    title: SHORT_LABELS[name] ?? FIGURE_LABELS[name] ?? name,
    kind: 'numeric',
    value: (row) => read(row)?.[name],
    cell: (row) => formatScore(name, read(row)?.[name]),
  }));
}
