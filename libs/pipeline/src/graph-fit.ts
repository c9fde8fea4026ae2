import { capabilitiesOf, type GraphFitSummary } from '@forewarn/contracts';
import { isForFitting } from '@forewarn/dataset';
import { activityReader, windowsOf } from '@forewarn/features';
import { correlationEdges, hybridGraph, traceSupport } from '@forewarn/graph';
import { settingFor } from '@forewarn/models';
import { rowsOf } from '@forewarn/telemetry';
import { readPrepared } from './artifacts.ts';
import type { Stage } from './stage.ts';

/** Joins the known calls with the correlations of the training windows. */
export const graphFit: Stage = {
  needs: ['preprocess'],
  reads: ({ model, graph }) => ({ learnsFrom: capabilitiesOf({ model }).learnsFrom, graph }),
  async run(input) {
    const { cases, dependencies, features, scoring } = await readPrepared(input);
    const fitting = cases.filter(isForFitting);
    const setting = { config: input.config, features, scoring, graph: { edges: [] } };
    const activityOf = activityReader(features);
    const services = new Set<string>();
    function* activities(): Generator<Map<string, number> | null> {
      for (const [done, { timeline, incident }] of fitting.entries()) {
        input.onProgress({
          done,
          total: fitting.length,
          message: `case ${done + 1} of ${fitting.length}`,
        });
        // As in each paper, training windows stop at the failure, or with the healthy time.
        const untilSeconds =
          capabilitiesOf(input.config).learnsFrom === 'healthy time'
            ? incident?.healthyUntilSeconds
            : incident?.failureSeconds;
        let dueSeconds: number | undefined;
        const own = settingFor(setting, timeline);
        for (const window of windowsOf(rowsOf(timeline), own)) {
          const { timeSeconds, services: present } = window.at(-1)!;
          if (timeSeconds >= (untilSeconds ?? Infinity)) break;
          if (timeSeconds !== dueSeconds) yield null;
          dueSeconds = timeSeconds + own.features.plan.strideSeconds;
          for (const service of present) services.add(service);
          yield activityOf(window);
        }
      }
    }
    const { variant, topK, lagStrides } = input.config.graph;
    const fitted =
      variant === 'dependency'
        ? []
        : correlationEdges(activities(), topK, variant === 'lagged' ? lagStrides : 0);
    const graph = hybridGraph(variant === 'correlation' ? [] : dependencies, fitted);
    const count = (source: string): number =>
      graph.edges.filter((edge) => edge.source === source).length;
    const summary: GraphFitSummary = {
      dependencyEdges: count('dependency'),
      correlationEdges: count('correlation'),
      traceSupport: traceSupport(
        fitted,
        fitting.flatMap((c) => c.calls),
        services,
      ),
    };
    return { artifact: new TextEncoder().encode(JSON.stringify(graph)), summary };
  },
};
