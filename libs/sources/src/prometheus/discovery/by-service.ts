// Rolls series up by service in PromQL, with only the steps that a metric's labels call for.
import { OBJECT_LABELS, REPLICA_LABELS, type Exporter } from '@forewarn/telemetry';
import { intersection } from 'd3-array';
import { aggregate, list, selector, together, withService } from '../promql.ts';
import { placingOf } from './placing.ts';
import type { Metric } from './survey.ts';

/** Not `service`, which is one of the labels that it is made from. */
export const SERVICE = 'svc';
/** The labels in which the copies from a pair of Prometheus servers differ. */
const COPY_LABELS = ['prometheus_replica', '__replica__'];

type Described = Metric & { exporter: Exporter };

/** A vector with a value for each of a metric's series. */
export interface Part {
  metric: Described;
  vector: string;
}

export const select = ({ name, matchers }: Metric, ...more: string[]): string =>
  selector(name, [...more, ...matchers]);

export const present = ({ labels }: Metric, wanted: string[]): string[] =>
  wanted.filter((label) => labels.has(label));

export const namingOf = ({ serviceLabels }: Metric): string[] =>
  serviceLabels.map(({ name }) => name);

/** The labels that tell a service's pods or processes apart. */
export function replicaLabelsOf(metric: Described): string[] {
  const { exporter, labels } = metric;
  if (!exporter.isKubernetes) return present(metric, REPLICA_LABELS);
  // To Kubernetes' exporters, an instance is where they run. Docker's containers have no pod.
  const isDocker = exporter.name === 'cadvisor' && !labels.has('pod') && !labels.has('pod_name');
  return present(metric, [
    'k8s_pod_name',
    exporter.namespaceLabel!,
    ...(isDocker ? ['name', 'instance'] : []),
  ]);
}

/** Leaves out what is seen twice: by two servers or two jobs, or a container beside its successor. */
export function once({ metric, vector }: Part): string {
  if (metric.exporter.isKubernetes) {
    const object = present(metric, [...OBJECT_LABELS, 'cpu']);
    const { read } = placingOf(metric, metric.exporter);
    return aggregate(
      'max',
      [...namingOf(metric), ...replicaLabelsOf(metric), ...object, ...read],
      vector,
    );
  }
  const copies = present(metric, COPY_LABELS);
  return copies.length > 0 ? `max without ${list(copies)} (${vector})` : vector;
}

/** The label that names the service in a query of these metrics: their own, if they share a plain one. */
export function serviceLabelOf(metrics: Metric[]): string {
  const all = metrics.flatMap(({ serviceLabels }) => serviceLabels);
  const isShared = all.every(
    ({ name, rewrites }) => name === all[0]!.name && rewrites.length === 0,
  );
  return isShared ? all[0]!.name : SERVICE;
}

/** The labels that tell services apart in a query of these metrics, which `label` names. */
export const groupingOf = (label: string, metrics: Described[]): string[] => [
  label,
  ...metrics.flatMap((metric) => placingOf(metric, metric.exporter).kept),
];

/** Those of them that all the metrics have, on which their series can be matched. */
export const sharedGroupingOf = (label: string, metrics: Described[]): string[] => [
  ...intersection(...metrics.map((metric) => groupingOf(label, [metric]))),
];

/** Sums by these labels and those that name and place the service, and puts the service in `label`. */
export function named(part: Part, label: string, kept: string[] = []): string {
  const { read, rewritten } = placingOf(part.metric, part.metric.exporter);
  const summed = rewritten(
    aggregate('sum', [...namingOf(part.metric), ...read, ...kept], once(part)),
  );
  return label === SERVICE ? withService(summed, SERVICE, part.metric.serviceLabels) : summed;
}

/** One part's sum for each service and each value of the `kept` labels. */
export function sumOf(part: Part, label: string, kept: string[] = []): string {
  const vector = named(part, label, kept);
  const { metric } = part;
  if (label !== SERVICE && !placingOf(metric, metric.exporter).isRewritten) return vector;
  return aggregate('sum', [...groupingOf(label, [metric]), ...kept], vector);
}

/**
 * A series for each service, over its replicas. Signals add up, and each is a list of its spellings,
 * of which each replica is read by the first that it has.
 */
export function byService(
  signals: Part[][],
  how: 'sum' | 'max' | 'avg' | 'count' = 'sum',
  label: string = serviceLabelOf(signals.flat().map(({ metric }) => metric)),
): string {
  const parts = signals.flat();
  if (parts.length === 1 && how === 'sum') return sumOf(parts[0]!, label);
  const each = signals.map((spellings) => {
    if (spellings.length === 1 && how === 'sum') return named(spellings[0]!, label);
    const replica = spellings.flatMap(({ metric }) => replicaLabelsOf(metric));
    const shared = sharedGroupingOf(
      label,
      spellings.map(({ metric }) => metric),
    );
    return spellings
      .map((part) => named(part, label, replica))
      .join(` or on ${list([...shared, ...replica])} `);
  });
  return aggregate(
    how,
    groupingOf(
      label,
      parts.map(({ metric }) => metric),
    ),
    together(each),
  );
}
