import {
  graphFitSummarySchema,
  readFigure,
  type Experiment,
  type FigureName,
  type LeaderboardRow,
  type Sweep,
  type TraceSupport,
} from '@forewarn/contracts';
import { deviation, mean, sort } from 'd3-array';

/** A figure over a trial's seeds. */
export interface Estimate {
  mean: number;
  /** The sample standard deviation. Null with one seed. */
  spread: number | null;
  baseline: number | null;
}

export interface ReportRow extends Pick<LeaderboardRow, 'trial' | 'status' | 'parameters'> {
  /** The cases that its figures are measured on, once it has succeeded. */
  on: { role: 'validation' | 'test'; cases: number; failing: number } | null;
  /** Null unless every seed has the figure, since a mean of the others would flatter. */
  figures: Partial<Record<FigureName, Estimate | null>>;
  traceSupport: TraceSupport | null;
}

export interface Report extends Pick<
  Sweep,
  'id' | 'dataset' | 'status' | 'method' | 'parameters' | 'figures' | 'seeds'
> {
  /** In the order of the trials. */
  rows: ReportRow[];
}

/** Only a study shows test figures, since they must not guide a choice. */
function measure(
  { study, figures: names }: Sweep,
  runs: Experiment[],
): Pick<ReportRow, 'on' | 'figures'> {
  const metrics = runs.flatMap((run) => run.metrics ?? []);
  if (metrics.length === 0 || metrics.length < runs.length) return { on: null, figures: {} };
  const role = study && metrics[0]!.test ? 'test' : 'validation';
  const sets = metrics.map((each) => each[role]!);
  const estimate = (name: FigureName): Estimate | null => {
    const read = sets.map((figures) => readFigure(figures, name));
    const values = read.map(({ value }) => value);
    if (values.includes(null)) return null;
    const baseline = mean(read, (each) => each.baseline) ?? null;
    return { mean: mean(values)!, spread: deviation(values) ?? null, baseline };
  };
  return {
    on: { role, cases: sets[0]!.cases, failing: sets[0]!.failing },
    figures: Object.fromEntries(names.map((name) => [name, estimate(name)])),
  };
}

export function reportOn(
  sweep: Sweep,
  trials: LeaderboardRow[],
  experiments: Experiment[],
): Report {
  const { id, dataset, status, method, parameters, figures, seeds } = sweep;
  const rows = sort(trials, (row) => row.trial).map((row): ReportRow => {
    const runs = experiments.filter(({ trial }) => trial === row.trial);
    const graphFit = runs[0]?.stages.find(({ stage }) => stage === 'graph-fit')?.summary;
    return {
      trial: row.trial,
      status: row.status,
      parameters: row.parameters,
      ...measure(sweep, runs),
      traceSupport: graphFit ? graphFitSummarySchema.parse(graphFit).traceSupport : null,
    };
  });
  return { id, dataset, status, method, parameters, figures, seeds, rows };
}
