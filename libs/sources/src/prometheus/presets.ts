// Writes each preset's queries from the table of exporters, so that they mean what files and OTLP do.
import { InputError } from '@forewarn/contracts';
import {
  EXPORTERS,
  OBJECT_LABELS,
  parseMetricName,
  REPLICA_LABELS,
  rollUpOf,
  type Exporter,
  type Signal,
} from '@forewarn/telemetry';
import { group, groups } from 'd3-array';
import {
  aggregate,
  differs,
  either,
  matches,
  quote,
  relabel,
  together,
  withFirst,
  withService,
} from './promql.ts';
import type { QuerySet } from './queries.ts';

export interface PresetScope {
  /** Rates are taken over this long. It must hold two scrapes. */
  windowSeconds: number;
  /** Kubernetes namespaces; none means all. */
  namespaces: string[];
  /** Labels that every series must have, such as a cluster's. */
  labels: Record<string, string>;
}

/** Not `service`, which is one of the labels that it is made from. */
const SERVICE = 'svc';
const PERCENTILES = [50, 90];
const PRESETS = group(EXPORTERS, ({ name, preset }) => preset ?? name);

function scopeMatchers({ namespaceLabel }: Exporter, scope: PresetScope): string[] {
  const matchers = Object.entries(scope.labels).map(([label, value]) => {
    if (!/^[a-z_]\w*$/i.test(label))
      throw new InputError(
        `"${label}" is not a label's name. Use letters, digits and underscores.`,
      );
    return `${label}=${quote(value)}`;
  });
  if (scope.namespaces.length === 0 || !namespaceLabel) return matchers;
  const literals = scope.namespaces.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return [...matchers, `${namespaceLabel}=~${quote(literals.join('|'))}`];
}

const isCounter = (name: string): boolean => name.endsWith('_total');

function converted(vector: string, name: string): string {
  const factor = parseMetricName(name).unit?.factor ?? 1;
  return factor === 1 ? vector : `${vector} * ${factor}`;
}

/** One exporter's kinds, each as a query that gives a series for each service. */
function kindsOf(exporter: Exporter, scope: PresetScope): [kind: string, promql: string][] {
  const { service, signals, only = [], except = [], isKubernetes } = exporter;
  const own = [...only.map(matches), ...except.map(differs), ...scopeMatchers(exporter, scope)];
  const select = (name: string, ...more: string[]): string =>
    `${name}{${[...more, ...own].join(',')}}`;
  const window = `[${scope.windowSeconds}s]`;
  const rate = (name: string, ...more: string[]): string =>
    `rate(${select(name, ...more)}${window})`;

  const named = (vector: string): string => withService(vector, SERVICE, service);
  // To Kubernetes' exporters, an instance is where they run, and not what they describe.
  const replica = isKubernetes
    ? [SERVICE, 'object', 'k8s_pod_name', exporter.namespaceLabel!]
    : [...service, ...REPLICA_LABELS];
  const once = (vector: string): string =>
    aggregate(
      'max',
      [...replica, ...OBJECT_LABELS, 'cpu'],
      withFirst(named(vector), 'object', service),
    );
  const perReplica = (vector: string): string =>
    aggregate('sum', replica, isKubernetes ? once(vector) : vector);
  const perService = (how: 'sum' | 'max', vector: string, ...more: string[]): string =>
    aggregate(how, [SERVICE, ...more], isKubernetes ? vector : named(vector));
  /** Signals add up. Of one signal's spellings, each replica is read by the first that it has. */
  const total = (spelled: string[][], how: 'sum' | 'max' = 'sum'): string =>
    perService(how, together(spelled.map(either)));

  function measured(name: string, { variant }: Signal): string {
    const picked = variant ? [`${variant[0]}=${quote(variant[1])}`] : [];
    const level = select(name, ...picked);
    // A series that has ended, as a dead container's has, is otherwise repeated for five minutes.
    const vector = isCounter(name) ? rate(name) : `${level} and count_over_time(${level}${window})`;
    return converted(perReplica(vector), name);
  }
  const plain = groups(
    signals.filter(({ kind }) => kind !== 'requests'),
    ({ kind }) => kind,
  ).map(([kind, alike]): [string, string] => {
    const how = rollUpOf(kind, false) === 'replica' ? 'max' : 'sum';
    const sum = total(
      alike.map((signal) => signal.names.map((name) => measured(name, signal))),
      how,
    );
    const { divisor } = alike[0]!;
    return [kind, divisor ? `${sum} / ${total([[measured(divisor, alike[0]!)]])}` : sum];
  });

  const requests = signals.filter(({ kind }) => kind === 'requests');
  if (requests.length === 0) return plain;
  const countOf = (name: string, ...more: string[]): string =>
    rate(isCounter(name) ? name : `${name}_count`, ...more);
  const workload = total(requests.map(({ names }) => names.map((n) => perReplica(countOf(n)))));
  // Not every spelling has a status label, so the one that shows the most failures counts.
  const failures = total(
    requests.map(({ names, failed = [] }) => {
      const each = names.map((name) =>
        perReplica(`0 * ${countOf(name, ...failed.map(differs))} or ${countOf(name)}`),
      );
      return [aggregate('max', replica, together(each))];
    }),
  );
  /** Histograms with other bounds cannot be added up in PromQL, so the slowest protocol counts. */
  const latency = (vectorOf: (histogram: string) => string): string => {
    const each = requests.map(({ names }) =>
      either(names.filter((n) => !isCounter(n)).map((n) => `${converted(vectorOf(n), n)} >= 0`)),
    );
    return together(each);
  };
  const pooled = (name: string): string => aggregate('sum', service, rate(name));
  const percentileOf = (name: string, percent: number): string =>
    `histogram_quantile(${percent / 100}, ${perService('sum', rate(`${name}_bucket`), 'le')})`;
  /** Only of a histogram with no buckets, such as Micrometer's by default. */
  const meanOf = (name: string): string =>
    `(${pooled(`${name}_sum`)} / ${pooled(`${name}_count`)} unless ${pooled(`${name}_bucket`)})`;
  const ownErrors = plain.find(([kind]) => kind === 'error')?.[1];
  return [
    ...plain.filter(([kind]) => kind !== 'error'),
    ['workload', workload],
    // An exporter's own counter of errors does not exist until the first one.
    ['error', either([...(ownErrors ? [ownErrors] : []), failures])],
    ...PERCENTILES.map((percent): [string, string] => [
      `latency-${percent}`,
      aggregate(
        'max',
        [SERVICE],
        latency((name) => percentileOf(name, percent)),
      ),
    ]),
    ['latency-mean', perService('max', latency(meanOf))],
  ];
}

function callsOf(exporter: Exporter, scope: PresetScope): string[] {
  const { names = [], caller = '', callee = '' } = exporter.calls ?? {};
  return names.map((name) => {
    const all = `${name}{${[`${callee}!=""`, ...scopeMatchers(exporter, scope)].join(',')}}`;
    const named = relabel(relabel(all, 'caller', caller), 'callee', callee);
    return aggregate('sum', ['caller', 'callee'], named);
  });
}

export function presetQueries(name: string, scope: PresetScope): QuerySet {
  const exporters = PRESETS.get(name);
  if (!exporters)
    throw new InputError(
      `there is no preset "${name}". Choose from ${[...PRESETS.keys()].join(', ')}.`,
    );
  const kinds = groups(
    exporters.flatMap((exporter) => kindsOf(exporter, scope)),
    ([kind]) => kind,
  );
  const calls = exporters.flatMap((exporter) => callsOf(exporter, scope));
  return {
    name: `preset ${name}`,
    metrics: kinds.map(([kind, own]) => ({
      kind,
      promql: either(own.map(([, promql]) => promql)),
      serviceLabel: SERVICE,
    })),
    calls: calls.length > 0 ? either(calls) : undefined,
    isPreset: true,
  };
}
