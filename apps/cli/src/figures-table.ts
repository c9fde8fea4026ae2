import {
  readFigure,
  type Figures,
  type Interval,
  type Metrics,
  type Scores,
} from '@forewarn/contracts';
import { formatTable } from './table.ts';

export const formatFigure = (value: number | null): string =>
  value === null ? '-' : String(Number(value.toFixed(Math.abs(value) < 0.1 ? 3 : 2)));

export const formatEstimate = (value: number | null, interval: Interval): string =>
  formatFigure(value) + (interval ? ` (${interval.map(formatFigure).join(' to ')})` : '');

/** The baseline is an alarm that is always on, so half its rate is half of the time. */
const isMostlyCritical = ({ falseCriticalsPerHour, baseline }: Figures): boolean =>
  (falseCriticalsPerHour ?? 0) > (baseline.falseCriticalsPerHour ?? Infinity) / 2;

export function formatMetrics({ validation, test }: Metrics): string {
  const sets: [string, Figures][] = test
    ? [
        ['validation', validation],
        ['test', test],
      ]
    : [['validation', validation]];
  const rule = validation.references?.rule.name ?? 'rule';
  const hasPrior = sets.some(([, figures]) => figures.hit1 !== null);
  const beside = [rule, 'baseline', ...(hasPrior ? ['prior'] : [])];
  /** `cells` are the model's, the rule's, the baseline's and the prior's, as far as there are any. */
  const row = (name: string, cells: (figures: Figures) => string[]): string[] => [
    name,
    ...sets.flatMap(([, figures]) => [...cells(figures), '', '', ''].slice(0, 1 + beside.length)),
  ];
  const counts = (
    ['cases', 'failing', 'healthyHours', 'coverage', 'falseAlarmsPerHourUpper95'] as const
  ).map((name) => row(name, (figures) => [formatFigure(figures[name])]));
  const names = Object.keys(validation.baseline) as (keyof Scores)[];
  const measured = names.filter((name) => sets.some(([, figures]) => figures[name] !== null));
  const scores = measured.map((name) =>
    row(name, ({ intervals, baseline, references, ...figures }) => {
      const prior: Partial<Scores> = references?.prior ?? {};
      return [
        formatEstimate(figures[name], intervals[name]),
        formatFigure(references?.rule[name] ?? null),
        formatFigure(baseline[name]),
        name in prior ? formatFigure(prior[name] ?? null) : '',
      ];
    }),
  );
  // The first two are the paper's, and the only ones that labels by a fault's start leave a meaning.
  const own = (['prediction.f1', 'prediction.auprc', 'plantedAuprc'] as const)
    .filter((name) => readFigure(validation, name).value !== null)
    .map((name) =>
      row(name, (figures) => {
        const { value, baseline } = readFigure(figures, name);
        return [formatFigure(value), '', formatFigure(baseline)];
      }),
    );
  return [
    formatTable(
      ['', ...sets.flatMap(([name]) => [name, ...beside])],
      [...scores, ...own, ...counts],
    ),
    '',
    ...(validation.warned === 0
      ? ['This model warned of no validation failure. Train it for longer, or on more incidents.']
      : []),
    ...(isMostlyCritical(validation)
      ? [
          'This model is critical for much of the healthy time. If labels.slo is stated, check that healthy telemetry meets it, in the unit of the latency column.',
        ]
      : []),
    ...(validation.failing === 0
      ? ['No validation case has a failure, so warnings of one are not measured.']
      : []),
    ...(validation.hit1 === null
      ? [
          'No validation case names a faulty service, so the ranking is not measured. Without services in incidents.csv, it may blame a caller for its callee.',
        ]
      : []),
    'In brackets is the 95% interval, from resampling the cases.',
    `"${rule}" is the better of two rules that need no training.${hasPrior ? ' The prior ranks services by their past incidents.' : ''}`,
    'The baseline is an alarm that is always on, services ranked by chance, and a constant risk.',
    `Thresholds were set on the validation cases${test ? ', so judge false alarms by the test column' : '; there are no test cases, so expect more false alarms than shown'}.`,
  ].join('\n');
}
