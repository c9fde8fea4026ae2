// Reads a Prometheus for someone who is setting up a monitor of it.
import {
  aboutAsJson,
  alarmsAsJson,
  backfillFor,
  backtestPrometheus,
  describeFound,
  discoverAt,
  headlines,
  type Reading,
} from '@forewarn/backtest';
import type {
  backtestRequestSchema,
  BacktestResult,
  DiscoveryResult,
  Progress,
  PrometheusSource,
} from '@forewarn/contracts';
import { parseModelFile, starterFile, withSettings } from '@forewarn/scoring';
import { createPrometheusClient, parseQueries } from '@forewarn/sources';
import { expose, type Emit } from '@forewarn/threads';
import type { z } from 'zod';

const nowSeconds = (): number => Math.floor(Date.now() / 1000);

function open(
  source: PrometheusSource,
  retryDelaysMs?: number[],
): Reading & { notes: Set<string> } {
  const notes = new Set<string>();
  return {
    client: createPrometheusClient(source, { onWarning: (note) => notes.add(note), retryDelaysMs }),
    selection: { ...source, queries: source.queries && parseQueries(source.queries, 'queries') },
    notes,
  };
}

export default expose({
  async discover(source: PrometheusSource): Promise<DiscoveryResult> {
    // A wrong address is better named at once than tried again.
    const reading = open(source, []);
    const { found } = await discoverAt(reading, nowSeconds());
    return {
      found,
      summary: describeFound(found),
      backfillSeconds: backfillFor(found),
      notes: [...reading.notes],
    };
  },

  async backtest(
    request: z.output<typeof backtestRequestSchema>,
    emit: Emit<Progress>,
  ): Promise<BacktestResult> {
    const { source, seconds, entryServices = [], sloLatency, sloErrorRatio, ...budgets } = request;
    const slo = { latency: sloLatency ?? undefined, errorRatio: sloErrorRatio ?? undefined };
    const model = withSettings(parseModelFile(await starterFile()), { ...budgets, slo });
    const reading = open(source);
    const period = { fromSeconds: nowSeconds() - seconds, toSeconds: nowSeconds() };
    const backtest = await backtestPrometheus(model, reading, period, { entryServices }, emit);
    return {
      ...aboutAsJson(backtest),
      headlines: headlines(backtest),
      alarms: alarmsAsJson(backtest),
      notes: [...reading.notes],
    };
  },
});
