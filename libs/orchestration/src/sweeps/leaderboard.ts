import {
  FIGURE_NAMES,
  readFigure,
  type LeaderboardRow,
  type Metrics,
  type Page,
  type PageQuery,
  type Sweep,
} from '@forewarn/contracts';
import type { Queries } from '@forewarn/store';
import { mean } from 'd3-array';
import Papa from 'papaparse';
import { ranking, toTrialResult } from './summary.ts';
import { metricOf } from './trials.ts';

function meanFigures(runs: { metrics: unknown }[]): LeaderboardRow['validation'] {
  const figures = runs.map((run) => (run.metrics as Metrics).validation);
  return Object.fromEntries(
    FIGURE_NAMES.map((name) => [
      name,
      mean(figures, (each) => readFigure(each, name).value) ?? null,
    ]),
  );
}

/** A page of trials, best first, with no test figures. The cursor counts the rows before it. */
export async function getLeaderboard(
  db: Queries,
  sweep: Sweep,
  { limit, cursor = 0 }: PageQuery,
): Promise<Page<LeaderboardRow>> {
  const select = { id: true, status: true, config: true, metrics: true, error: true };
  const trials = await db.trial.findMany({
    where: { sweepId: sweep.id },
    orderBy: ranking(sweep),
    skip: cursor,
    take: limit + 1,
    include: { experiments: { select, orderBy: { seq: 'asc' } } },
  });
  const items = trials.slice(0, limit).map((trial, i) => ({
    rank: sweep.study || trial.mean === null ? null : cursor + i + 1,
    status: trial.status,
    ...toTrialResult(trial),
    validation: trial.status === 'succeeded' ? meanFigures(trial.experiments) : null,
    experiments: trial.experiments.map((run) => ({
      id: run.id,
      seed: (run.config as { seed: number }).seed,
      status: run.status,
      value: metricOf(sweep, run),
      error: run.error,
    })),
  }));
  return { items, next: trials.length > limit ? String(cursor + limit) : null };
}

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function leaderboardCsv(sweep: Sweep, rows: LeaderboardRow[]): string {
  const keys = Object.keys(sweep.parameters);
  const figures = FIGURE_NAMES.map((name) => `validation.${name}`);
  const fields = [
    'rank',
    'trial',
    'status',
    ...keys,
    'mean',
    'spread',
    ...figures,
    'experiment',
    'error',
  ];
  const data = rows.map((row) => [
    row.rank,
    row.trial,
    row.status,
    ...keys.map((key) => row.parameters[key]).map((v) => (Array.isArray(v) ? v.join(' ') : v)),
    row.mean,
    row.spread,
    ...FIGURE_NAMES.map((name) => row.validation?.[name]),
    row.experiment,
    row.experiments.find((run) => run.error)?.error,
  ]);
  // Papa's own pattern misses text that has a line break in it.
  return `${Papa.unparse({ fields, data }, { escapeFormulae: /^\s*[=+\-@]|^[\t\r]/ })}\r\n`;
}
