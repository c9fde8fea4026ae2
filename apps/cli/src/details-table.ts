import {
  describeSensitivity,
  GROUP_SCORES,
  KEPT_PARENT,
  type Details,
  type Evaluation,
} from '@forewarn/contracts';
import { formatEstimate, formatFigure } from './figures-table.ts';
import { formatTable } from './table.ts';

const SHOWN = GROUP_SCORES.filter((name) => name !== 'hit3');

const formatGroups = (heading: string, groups: Details['byFault']): string =>
  formatTable(
    [heading, 'cases', 'failing', ...SHOWN],
    groups.map(({ name, cases, failing, scores, intervals }) => [
      name,
      cases,
      failing,
      ...SHOWN.map((score) => formatEstimate(scores[score], intervals[score])),
    ]),
  );

export const formatReliability = (bins: Details['reliability']): string =>
  formatTable(
    ['mean risk', 'a failure followed', 'readings'],
    bins.map((bin) => [
      formatFigure(bin.risk),
      formatEstimate(bin.observed, bin.interval),
      bin.readings,
    ]),
  );

/** Of the test cases, if there are any. Then what it takes to make the model warn. */
export function formatEvaluation({
  validation,
  test,
  sensitivity,
  keptParent,
}: Evaluation): string {
  const { byFault, byService, reliability } = test ?? validation;
  const tables = [
    ...(byFault.length ? [formatGroups('fault', byFault)] : []),
    ...(byService.length ? [formatGroups('service', byService)] : []),
    ...(reliability.length ? [formatReliability(reliability)] : []),
  ];
  return [
    ...(tables.length ? [`The ${test ? 'test' : 'validation'} cases in detail:`, ...tables] : []),
    ...(sensitivity
      ? [`With faults planted in healthy time:\n${describeSensitivity(sensitivity)}`]
      : []),
    ...(keptParent ? [KEPT_PARENT[keptParent]] : []),
  ].join('\n\n');
}
