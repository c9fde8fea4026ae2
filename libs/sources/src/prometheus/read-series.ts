// Runs sets of queries, and gives each service's series and the calls between services.
import { InputError } from '@forewarn/contracts';
import { declaredUnit, histogramQuantiles, PERCENTILES, type Bucket } from '@forewarn/telemetry';
import { groups } from 'd3-array';
import type { Grid, PrometheusClient, RangeSeries } from './client.ts';
import { labelled } from './promql.ts';
import type { MetricQuery, QuerySet } from './queries.ts';

/** Calls are looked for once in this long, which is how far back Prometheus finds a sample. */
const CALLS_STEP_SECONDS = 300;
const MAX_CALLS_POINTS = 200;

export interface ServiceSeries {
  service: string;
  kind: string;
  values: Float64Array;
  /** PromQL that draws this series alone. */
  promql: string;
}

/** With no underscore, `<service>_<metric>` splits one way; with no sign, it is never a formula. */
export const serviceName = (label: string): string =>
  label
    .toLowerCase()
    .replace(/[^\p{L}\p{N}.-]+/gu, '-')
    .replace(/^-+|-+$/g, '');

const hasValue = ({ values }: { values: ArrayLike<number> }): boolean =>
  Array.prototype.some.call(values, Number.isFinite);

/** Keeps the series that have one label of each list in `needed`. */
async function run(
  client: PrometheusClient,
  subject: string,
  promql: string,
  grid: Grid,
  needed: string[][],
  { isDiscovered }: QuerySet,
): Promise<RangeSeries[]> {
  const series = await client.queryRange(promql, grid).catch((error: unknown) => {
    if (error instanceof InputError) error.message = `${subject}: ${error.message}`;
    throw error;
  });
  const named = series.filter(({ labels }) =>
    needed.every((names) => names.some((name) => serviceName(labels[name] ?? ''))),
  );
  const wanted = needed.map(([first]) => first);
  if (named.length === 0 && series[0] && !isDiscovered)
    throw new InputError(
      `${subject} has no label ${wanted.join(' or no label ')}, but has ` +
        `{${Object.keys(series[0].labels).join(', ')}}. Write it as sum by (${wanted.join(', ')}) (...).`,
    );
  return named.filter(hasValue);
}

/** Series that differ in more than their bounds are separate histograms, whose bounds need not agree. */
function bucketsOf({ labels, values }: RangeSeries): Bucket[] {
  const { le, vmrange, ...others } = labels;
  const factor = declaredUnit(others.unit ?? '')?.factor ?? 1;
  const boundOf = (text: string): number =>
    Number((factor * Number(text.replace(/inf$/i, 'Infinity'))).toPrecision(12));
  const owner = JSON.stringify([others, vmrange]);
  if (!vmrange) return [{ owner, bound: boundOf(le!), values }];
  const [lower, upper] = vmrange.split('...').map(boundOf);
  return [
    { owner, bound: lower!, values: new Float64Array(values.length) },
    { owner, bound: upper!, values },
  ];
}

async function readQuery(
  client: PrometheusClient,
  set: QuerySet,
  { kind, isHistogram }: MetricQuery,
  promql: string,
  grid: Grid,
): Promise<ServiceSeries[]> {
  const subject = `query "${kind}" of ${set.name}`;
  const needed = isHistogram ? [set.serviceLabels, ['le', 'vmrange']] : [set.serviceLabels];
  const found = await run(client, subject, promql, grid, needed, set);
  const labelOf = ({ labels }: RangeSeries): string =>
    set.serviceLabels.find((name) => serviceName(labels[name] ?? ''))!;

  return groups(found, (series) => serviceName(series.labels[labelOf(series)]!))
    .filter(([service]) => !set.ignore.includes(service))
    .flatMap(([service, own]) => {
      const label = labelOf(own[0]!);
      const wanted = labelled('vector(1)', label, own[0]!.labels[label]!.replaceAll('$', '$$$$'));
      const alone = `(${promql}) and on (${label}) ${wanted}`;
      if (isHistogram) {
        const shares = PERCENTILES.map((percent) => percent / 100);
        return histogramQuantiles(own.flatMap(bucketsOf), shares).map((values, q) => ({
          service,
          kind: `${kind}-${PERCENTILES[q]}`,
          values: Float64Array.from(values),
          promql: `histogram_quantile(${shares[q]}, ${alone})`,
        }));
      }
      if (own.length > 1 && !set.isDiscovered)
        throw new InputError(
          `${subject} has several series for the service "${service}". ` +
            `Combine them, as in sum by (${label}) (...).`,
        );
      return own.map(({ values }) => ({ service, kind, values, promql: alone }));
    })
    .filter(hasValue);
}

/** As in files, a spelling that has been given up may linger at zero, and then the next one counts. */
function fillFrom({ values }: ServiceSeries, next: Float64Array): void {
  next.forEach((value, row) => {
    if (Number.isNaN(values[row]) || (values[row] === 0 && value > 0)) values[row] = value;
  });
}

/** A counter of failed requests does not exist until the first one, so until then none failed. */
function zeroErrors(columns: Map<string, ServiceSeries>): void {
  for (const workload of [...columns.values()].filter(({ kind }) => kind === 'workload')) {
    const zeros = workload.values.map((value) => (Number.isNaN(value) ? NaN : 0));
    const column = `${workload.service}_error`;
    if (columns.has(column)) fillFrom(columns.get(column)!, zeros);
    else columns.set(column, { ...workload, kind: 'error', values: zeros });
  }
}

/**
 * Each service's metrics on the grid. Where several sets give the same metric of a service, the
 * first counts. `answered` holds the queries that returned anything.
 */
export async function readServiceSeries(
  client: PrometheusClient,
  sets: QuerySet[],
  grid: Grid,
): Promise<{ series: ServiceSeries[]; answered: MetricQuery[] }> {
  const columns = new Map<string, ServiceSeries>();
  const answered = new Set<MetricQuery>();
  for (const set of sets) {
    const own = new Map<string, ServiceSeries>();
    for (const query of set.metrics)
      for (const promql of query.promql)
        for (const series of await readQuery(client, set, query, promql, grid)) {
          const column = `${series.service}_${series.kind}`;
          if (own.has(column)) fillFrom(own.get(column)!, series.values);
          else own.set(column, series);
          answered.add(query);
        }
    if (set.metrics.some(({ kind }) => kind === 'error')) zeroErrors(own);
    for (const [column, series] of own) if (!columns.has(column)) columns.set(column, series);
  }
  const series = [...columns.keys()].toSorted().map((key) => columns.get(key)!);
  return { series, answered: [...answered] };
}

/** The calls seen during the grid, as `[caller, callee]`, possibly with repeats. */
export async function readCalls(
  client: PrometheusClient,
  sets: QuerySet[],
  during: Grid,
): Promise<[string, string][]> {
  const spanSeconds = (during.length - 1) * during.stepSeconds;
  const stepSeconds = Math.max(CALLS_STEP_SECONDS, Math.ceil(spanSeconds / MAX_CALLS_POINTS));
  const steps = Math.floor(spanSeconds / stepSeconds);
  const startSeconds = during.startSeconds + spanSeconds - steps * stepSeconds;
  const grid = { startSeconds, stepSeconds, length: steps + 1 };
  const calls: [string, string][] = [];
  for (const set of sets)
    for (const promql of set.calls) {
      const subject = `query "dependencies" of ${set.name}`;
      const found = await run(client, subject, promql, grid, [['caller'], ['callee']], set);
      for (const { labels, values } of found)
        if (values.some((value) => value > 0))
          calls.push([serviceName(labels.caller!), serviceName(labels.callee!)]);
    }
  return calls;
}

/** Each call once, in order, without those to or from a name that has no metrics. */
export const callsAmong = (services: Set<string>, calls: [string, string][]): [string, string][] =>
  [...new Map(calls.map((call) => [call.join(), call])).values()]
    .filter(([caller, callee]) => caller !== callee && services.has(caller) && services.has(callee))
    .toSorted();
