// From one query's reply to a series for each service.
import { InputError } from '@forewarn/contracts';
import {
  declaredUnit,
  EXPORTERS,
  histogramQuantiles,
  PERCENTILES,
  placeLabelsOf,
  rollUpOf,
  withPlace,
  type Bucket,
  type NameOf,
} from '@forewarn/telemetry';
import { groups, max, mean, sum } from 'd3-array';
import type { Grid, PrometheusClient, RangeSeries } from './client.ts';
import { labelled, list } from './promql.ts';
import type { MetricQuery, QuerySet } from './queries.ts';

const PLACE_LABELS = Object.values(placeLabelsOf(() => false)).flat();

const isShare = (kind: string): boolean =>
  EXPORTERS.some(({ signals }) => signals.some((each) => each.kind === kind && each.divisor));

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
export async function runQuery(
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

/** A series of a reply, with the label that names its service, and that name with its place. */
interface PlacedSeries extends RangeSeries {
  label: string;
  placed: string;
}

export interface Reply {
  set: QuerySet;
  query: MetricQuery;
  promql: string;
  found: PlacedSeries[];
}

const subjectOf = ({ kind }: MetricQuery, { name }: QuerySet): string =>
  `query "${kind}" of ${name}`;

export async function ask(
  client: PrometheusClient,
  set: QuerySet,
  query: MetricQuery,
  promql: string,
  grid: Grid,
): Promise<Reply> {
  const needed = query.isHistogram ? [set.serviceLabels, ['le', 'vmrange']] : [set.serviceLabels];
  const all = await runQuery(client, subjectOf(query, set), promql, grid, needed, set);
  const found = all.flatMap(({ labels, values }) => {
    const label = set.serviceLabels.find((name) => serviceName(labels[name] ?? ''))!;
    const service = serviceName(labels[label]!);
    return set.ignore.includes(service)
      ? []
      : { labels, values, label, placed: withPlace(service, labels) };
  });
  return { set, query, promql, found };
}

/** The query, narrowed to the labels that a service's series share. */
function narrowed(promql: string, own: PlacedSeries[]): string {
  const { label, labels } = own[0]!;
  const shared = PLACE_LABELS.filter(
    (name) => labels[name] && own.every((each) => each.labels[name] === labels[name]),
  );
  const wanted = [label, ...shared].reduce(
    (vector, name) => labelled(vector, name, labels[name]!.replaceAll('$', '$$$$')),
    'vector(1)',
  );
  return `(${promql}) and on ${list([label, ...shared])} ${wanted}`;
}

/** The series of a service's replicas in several clusters, as one. */
function combined(kind: string, own: RangeSeries[]): Float64Array {
  if (own.length === 1) return own[0]!.values;
  const how = isShare(kind) ? 'mean' : rollUpOf(kind, false);
  const reduce: (values: number[]) => number | undefined =
    how === 'mean' ? mean : how === 'replica' ? max : sum;
  return own[0]!.values.map((_, row) => {
    const present = own.map(({ values }) => values[row]!).filter(Number.isFinite);
    return present.length > 0 ? reduce(present)! : NaN;
  });
}

export function seriesIn({ set, query, promql, found }: Reply, nameOf: NameOf): ServiceSeries[] {
  const { kind, isHistogram } = query;
  return groups(found, ({ placed }) => nameOf(placed)!)
    .filter(([service]) => !set.ignore.includes(service))
    .flatMap(([service, own]) => {
      const alone = narrowed(promql, own);
      if (isHistogram) {
        const shares = PERCENTILES.map((percent) => percent / 100);
        return histogramQuantiles(own.flatMap(bucketsOf), shares).map((values, q) => ({
          service,
          kind: `${kind}-${PERCENTILES[q]}`,
          values: Float64Array.from(values),
          promql: `histogram_quantile(${shares[q]}, ${alone})`,
        }));
      }
      if (!set.isDiscovered && new Set(own.map(({ placed }) => placed)).size < own.length)
        throw new InputError(
          `${subjectOf(query, set)} has several series for the service "${service}". ` +
            `Combine them, as in sum by (${own[0]!.label}) (...).`,
        );
      return { service, kind, values: combined(kind, own), promql: alone };
    })
    .filter(hasValue);
}
