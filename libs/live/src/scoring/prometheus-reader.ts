// A monitor's connection to its Prometheus, and its queries, which follow what that server holds.
import type { MonitorSettings, PrometheusSource } from '@forewarn/contracts';
import {
  createPrometheusClient,
  isAutomatic,
  parseQueries,
  planQueries,
  requireSelection,
  resolveConnection,
  type Plan,
  type PrometheusClient,
  type Selection,
} from '@forewarn/sources';

/** Metrics that had samples this recently are read. */
const SURVEY_SECONDS = 3600;
/** A new service of a known shape needs no new query. A new exporter is found within this long. */
const REDISCOVER_SECONDS = 300;
/** It is sooner after a failure, and at first, since a new server has not scraped everything. */
const SOON_SECONDS = 30;
/** Prometheus is seldom scraped more often. */
const PROMETHEUS_STEP_SECONDS = 15;

export const shownAddress = (source: PrometheusSource): string => resolveConnection(source).shown;

export class PrometheusReader {
  readonly client: PrometheusClient;
  readonly #selection: Selection;
  #plan: Plan | undefined;
  #firstSeconds: number | undefined;
  #staleSeconds = -Infinity;

  /** Throws if the source's settings are wrong. It sends nothing. */
  constructor(source: PrometheusSource) {
    const queries = source.queries && parseQueries(source.queries, 'queries');
    this.#selection = { ...source, queries };
    requireSelection(this.#selection);
    this.client = createPrometheusClient(source, { onWarning() {}, retryDelaysMs: [] });
  }

  plan(afterSeconds: number, nowSeconds: number, stepSeconds?: number): Promise<Plan> {
    const fromSeconds = Math.min(afterSeconds, nowSeconds - SURVEY_SECONDS);
    return planQueries(
      this.client,
      { ...this.#selection, stepSeconds },
      { fromSeconds, toSeconds: nowSeconds },
      { defaultSeconds: PROMETHEUS_STEP_SECONDS },
    );
  }

  /** The queries for steps from `afterSeconds` on. */
  async queries(
    afterSeconds: number,
    nowSeconds: number,
    stepSeconds: number,
  ): Promise<Plan['sets']> {
    const known = this.#plan?.stepSeconds === stepSeconds ? this.#plan : undefined;
    if (known && nowSeconds < this.#staleSeconds) return known.sets;
    // The known queries go on if discovery fails, or finds nothing because every service has gone.
    const found = await this.plan(afterSeconds, nowSeconds, stepSeconds).catch((error: unknown) => {
      if (!known) throw error;
    });
    this.#firstSeconds ??= nowSeconds;
    const isSoon = !found || nowSeconds - this.#firstSeconds < REDISCOVER_SECONDS;
    this.#staleSeconds = nowSeconds + (isSoon ? SOON_SECONDS : REDISCOVER_SECONDS);
    this.#plan = found ?? known!;
    return this.#plan.sets;
  }
}

/**
 * Gives the settings the step that their Prometheus calls for, unless they have one. A source that
 * leaves everything to discovery is asked now, and is refused if it has nothing to watch.
 */
export async function withDiscoveredStep<Given extends Partial<MonitorSettings>>(
  given: Given,
): Promise<Given> {
  const { source } = given;
  if (source?.kind !== 'prometheus') return given;
  const nowSeconds = Date.now() / 1000;
  const stepSeconds = isAutomatic(source)
    ? (await new PrometheusReader(source).plan(nowSeconds, nowSeconds)).stepSeconds
    : source.queries && parseQueries(source.queries, 'queries').stepSeconds;
  return stepSeconds ? { ...given, stepSeconds: given.stepSeconds ?? stepSeconds } : given;
}
