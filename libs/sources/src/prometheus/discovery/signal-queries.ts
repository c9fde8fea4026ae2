// Writes an exporter's queries from its readings, so that they mean what files and OTLP do.
import { PERCENTILES, rollUpOf, type Matcher } from '@forewarn/telemetry';
import { groups, intersection } from 'd3-array';
import { aggregate, either, labelled, list, matches, quote } from '../promql.ts';
import type { MetricQuery } from '../queries.ts';
import {
  byService,
  groupingOf,
  named,
  namingOf,
  present,
  replicaLabelsOf,
  select,
  serviceLabelOf,
  sharedGroupingOf,
  sumOf,
  type Part,
} from './by-service.ts';
import { placingOf } from './placing.ts';
import { APPLICATION, type Form, type Reading } from './readings.ts';

/** The seconds over which a metric's rate is taken. */
export type WindowOf = (reading: Pick<Reading, 'sampling' | 'form'>) => number;

/** Beside its status, a failed request's series differs from a successful one's in these. */
const FAILURE_LABELS = ['exception', 'error', 'response_flags'];
/** OpenTelemetry's metrics have no `error_type` until a request fails. */
const OPENTELEMETRY = /^(http_server_request_duration|rpc_server_call_duration|messaging_)/;
const UNIT_LABELS = new Map([
  [1e-9, 'ns'],
  [1e-6, 'us'],
  [1e-3, 'ms'],
  [60, 'min'],
  [3600, 'h'],
]);

const bySignal = (readings: Reading[]): Reading[][] =>
  groups(readings, ({ signal }) => signal).map(([, own]) => own);

const withForm = (readings: Reading[], ...forms: Form[]): Reading[] =>
  readings.filter(({ form }) => forms.includes(form));

const scaled = (vector: string, { factor }: Reading): string =>
  factor === 1 ? vector : `${vector} * ${factor}`;

const covers = (readings: Reading[], { services }: Reading): boolean =>
  services.every((service) => readings.some((each) => each.services.includes(service)));

/** A histogram's count repeats a counter of the same services, and would double the server's work. */
const withoutRepeats = (spellings: Reading[]): Reading[] =>
  spellings.filter((each, i) => {
    const counters = withForm(spellings.slice(0, i), 'counter');
    return each.form === 'counter' || counters.length === 0 || !covers(counters, each);
  });

const failuresOf = ({ signal, labels, name }: Reading): Matcher[] =>
  (signal.failed ?? []).filter(
    ([label]) => labels.has(label) || (label === 'error_type' && OPENTELEMETRY.test(name)),
  );

export function signalQueries(readings: Reading[], windowOf: WindowOf): MetricQuery[] {
  const rate = (reading: Reading, ...more: string[]): string =>
    `rate(${select(reading, ...more)}[${windowOf(reading)}s])`;
  const counted = (reading: Reading, vector: string): string =>
    reading.form === 'native' ? `histogram_count(${vector})` : vector;
  const parts = (all: Reading[][], vectorOf: (reading: Reading) => string): Part[][] =>
    all.map((spellings) => spellings.map((metric) => ({ metric, vector: vectorOf(metric) })));

  function measured(reading: Reading): string {
    if (reading.form === 'counter') return scaled(rate(reading), reading);
    const { variant, kind } = reading.signal;
    const level = select(reading, ...(variant ? [`${variant[0]}=${quote(variant[1])}`] : []));
    // A series that has ended, as a dead container's has, is otherwise repeated for five minutes.
    const vector = scaled(`last_over_time(${level}[${windowOf(reading)}s])`, reading);
    return kind.endsWith('-limit') ? `${vector} > 0` : vector;
  }

  function plainQuery(kind: string, own: Reading[]): MetricQuery[] {
    const how = { replica: 'max', mean: 'avg' } as const;
    const rollUp = rollUpOf(kind, own[0]!.form === 'counter');
    const label = serviceLabelOf(own);
    const total = (some: Reading[]): string =>
      byService(parts(bySignal(some), measured), how[rollUp as keyof typeof how] ?? 'sum', label);
    if (!own[0]!.signal.divisor) return [{ kind, promql: [total(own)] }];
    const sides = [false, true].map((side) => own.filter(({ isDivisor }) => isDivisor === side));
    return sides.every((side) => side[0]) ? [{ kind, promql: [sides.map(total).join(' / ')] }] : [];
  }

  /** `rate` needs two samples, so it misses the errors with which a counter first appears. */
  function failed(reading: Reading): string {
    const seconds = windowOf(reading);
    const failures = failuresOf(reading);
    const differing = [...failures.map(([label]) => label), ...present(reading, FAILURE_LABELS)];
    const all = (suffix: string): string =>
      either(failures.map((failure) => `${select(reading, matches(failure))}${suffix}`));
    const before = ` offset ${seconds}s`;
    const fresh =
      `(${counted(reading, `(${all('')})`)} unless (${all(before)})) ` +
      `and ignoring ${list(differing)} ${select(reading)}${before}`;
    const rates = failures.map((failure) => counted(reading, rate(reading, matches(failure))));
    return [`(${fresh}) / ${seconds}`, ...rates].join(' or ');
  }

  /** Each histogram keeps its own bounds, and they are pooled when the reply is read. */
  function buckets(histograms: Reading[]): string {
    const label = serviceLabelOf(histograms);
    const each = bySignal(histograms).flatMap((spellings) =>
      spellings.map((metric, i) => {
        const place = intersection(...spellings.map((one) => placingOf(one, one.exporter).read));
        const same = list([...namingOf(metric), ...place, ...spellings.flatMap(replicaLabelsOf)]);
        const better = spellings.slice(0, i).map((other) => ` unless on ${same} ${rate(other)}`);
        const part = { metric, vector: rate(metric) + better.join('') };
        const sum = sumOf(part, label, present(metric, ['le', 'vmrange']));
        const unit = UNIT_LABELS.get(metric.factor);
        const vector = unit ? labelled(sum, 'unit', unit) : sum;
        return histograms.length > 1 ? labelled(vector, 'histogram', metric.name) : vector;
      }),
    );
    return each.join(' or ');
  }

  /** Only for services that have no buckets, as Micrometer's have none by default. */
  function mean(counts: Reading[], histograms: Reading[]): MetricQuery[] {
    const sumFor = ({ family }: Reading): Reading | undefined =>
      withForm(readings, 'sum').find((sum) => sum.family === family);
    const bare = counts.filter((count) => sumFor(count) && !covers(histograms, count));
    if (bare.length === 0) return [];
    const label = serviceLabelOf([...bare, ...histograms]);
    const total = (vectorOf: (count: Reading) => string): string =>
      byService(parts(bySignal(bare), vectorOf), 'sum', label);
    const quotient = `${total((count) => scaled(rate(sumFor(count)!), count))} / ${total(rate)}`;
    const bucketed = histograms.map((metric) => {
      const vector = select(metric, ...(metric.labels.has('vmrange') ? [] : ['le="+Inf"']));
      return ` unless on ${list(sharedGroupingOf(label, [...bare, metric]))} ${named({ metric, vector }, label)}`;
    });
    return [{ kind: 'latency-mean', promql: [quotient + bucketed.join('')] }];
  }

  /** A summary's percentiles cannot be pooled, so they are averaged. */
  const summarised = (metric: Reading): MetricQuery[] =>
    [...PERCENTILES, 95].map((percent) => {
      const label = serviceLabelOf([metric]);
      const known = `${select(metric, `quantile="${percent / 100}"`)} >= 0`;
      const each = named({ metric, vector: known }, label, [...metric.labels].filter(isOwnLabel));
      return {
        kind: `latency-${percent}`,
        promql: [scaled(aggregate('avg', groupingOf(label, [metric]), each), metric)],
      };
    });

  const requests = readings.filter(({ signal }) => signal.kind === 'requests');
  const counts = withForm(requests, 'counter', 'count', 'native');
  const failing = counts.filter((count) => failuresOf(count).length > 0);
  const histograms = withForm(requests, 'bucket', 'native');
  const ifAny = (some: Reading[], query: () => MetricQuery): MetricQuery[] =>
    some.length > 0 ? [query()] : [];
  const processes = readings.filter((r) => r.exporter === APPLICATION && r.signal.kind === 'cpu');
  return [
    ...ifAny(counts, () => ({
      kind: 'workload',
      promql: [byService(parts(bySignal(counts).map(withoutRepeats), (r) => counted(r, rate(r))))],
    })),
    ...groups(
      readings.filter((reading) => !requests.includes(reading)),
      ({ signal }) => signal.kind,
    ).flatMap(([kind, own]) => plainQuery(kind, own)),
    ...ifAny(failing, () => ({
      kind: 'error',
      promql: [byService(parts(bySignal(failing).map(withoutRepeats), failed))],
    })),
    ...ifAny(histograms, () => ({
      kind: 'latency',
      promql: [buckets(histograms)],
      isHistogram: true,
    })),
    ...withForm(requests, 'quantile').flatMap(summarised),
    ...mean(withForm(requests, 'count'), histograms),
    ...ifAny(processes, () => ({
      kind: 'replicas',
      promql: [byService(parts([processes], rate), 'count')],
    })),
  ];
}

const isOwnLabel = (label: string): boolean => !label.startsWith('__');
