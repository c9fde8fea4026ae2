import { capabilitiesOf, type Config, type GraphFitSummary } from '@forewarn/contracts';
import { isForFitting } from '@forewarn/dataset';
import { warmUpSeconds, type FeatureSetting } from '@forewarn/features';
import { correlationEdges, hybridGraph, traceSupport, type ActivityRun } from '@forewarn/graph';
import { settingFor } from '@forewarn/models';
import { sliceTimeline } from '@forewarn/telemetry';
import { poolSize, ThreadPool } from '@forewarn/threads';
import activityThread from './activity-thread.ts';
import { readPrepared, type PreparedCase } from './artifacts.ts';
import { sampleStretches, valuesIn, whole, type Rows } from './graph-stretches.ts';
import type { Stage, StageInput } from './stage.ts';

/** Starting and warming up a thread costs about as much as the features of half as many values. */
const VALUES_PER_THREAD = 1_000_000;

const usesEveryWindow = ({ preset }: Config): boolean => preset === 'paper';

/** As in each paper, training windows stop at the failure, or with the healthy time. */
function fittingRows({ timeline, incident }: PreparedCase, config: Config): Rows {
  const { startSeconds, stepSeconds, length, series } = timeline;
  const isLabelFree = capabilitiesOf(config).learnsFrom === 'healthy time';
  const untilSeconds = isLabelFree ? incident?.healthyUntilSeconds : incident?.failureSeconds;
  const rows = Math.ceil(((untilSeconds ?? Infinity) - startSeconds) / stepSeconds);
  return {
    rows: Math.max(0, Math.min(length, rows)),
    series: series.length,
    warmUpRows: warmUpSeconds(config, stepSeconds) / stepSeconds,
    endsInIncident: incident !== null && !isLabelFree,
  };
}

async function measureActivity(
  cases: PreparedCase[],
  { features, scoring }: FeatureSetting,
  { config, threads, onProgress }: StageInput,
): Promise<ActivityRun[]> {
  const sources = cases.map((c) => ({ timeline: c.timeline, ...fittingRows(c, config) }));
  const stretches = usesEveryWindow(config) ? sources.map(whole) : sampleStretches(sources);
  const total = stretches.length;
  let done = 0;
  const report = (): void =>
    onProgress({ done, total, message: `${done++} of ${total} stretches measured` });
  report();
  const size = poolSize(threads, total, valuesIn(stretches) / VALUES_PER_THREAD);
  const pool = new ThreadPool('activity-thread', activityThread, size);
  try {
    const runs = stretches.map(({ source, fromRow, toRow }) => {
      const timeline = sliceTimeline(source.timeline, fromRow, toRow);
      const setting = settingFor({ config, features, scoring, graph: { edges: [] } }, timeline);
      return pool.call('activityRuns', { timeline, setting }, { onEvent: report });
    });
    return (await Promise.all(runs)).flat();
  } finally {
    await pool.stop();
  }
}

/** Joins the known calls with the correlations of the training windows. */
export const graphFit: Stage = {
  needs: ['preprocess'],
  reads: (config) => ({
    learnsFrom: capabilitiesOf(config).learnsFrom,
    graph: config.graph,
    usesEveryWindow: usesEveryWindow(config),
  }),
  async run(input) {
    const { cases, dependencies, features, scoring } = await readPrepared(input);
    const fitting = cases.filter(isForFitting);
    const { variant, topK, lagStrides } = input.config.graph;
    const runs =
      variant === 'dependency' ? [] : await measureActivity(fitting, { features, scoring }, input);
    const fitted = correlationEdges(runs, topK, variant === 'lagged' ? lagStrides : 0);
    const graph = hybridGraph(variant === 'correlation' ? [] : dependencies, fitted);
    const count = (source: string): number =>
      graph.edges.filter((edge) => edge.source === source).length;
    const summary: GraphFitSummary = {
      dependencyEdges: count('dependency'),
      correlationEdges: count('correlation'),
      traceSupport: traceSupport(
        fitted,
        fitting.flatMap((c) => c.calls),
        new Set(runs.flatMap(({ activity }) => [...activity.keys()])),
      ),
    };
    return { artifact: new TextEncoder().encode(JSON.stringify(graph)), summary };
  },
};
