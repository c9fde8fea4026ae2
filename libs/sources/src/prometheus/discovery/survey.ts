// Asks a server what it holds: a metric's labels, the ones that name its service, and its scrape interval.
import { InputError } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import {
  fieldKey,
  rewritesFor,
  SERVICE_FIELDS,
  workloadOf,
  type Exporter,
  type Rewrite,
} from '@forewarn/telemetry';
import { min } from 'd3-array';
import type { Grid, PrometheusClient } from '../client.ts';
import { anyOf, differs, matches, quote, selector, type ServiceLabel } from '../promql.ts';
import { serviceName } from '../replies.ts';

/** A probe looks this far back, which holds two scrapes of the slowest that Prometheus can use. */
const PROBE_SECONDS = 660;
const PROBES = 12;

export interface Scope {
  /** Kubernetes namespaces; none means all. */
  namespaces: string[];
  /** Labels that every series must have, such as a cluster's. */
  labels: Record<string, string>;
}

/** One metric, as one exporter writes it. */
export interface Metric {
  name: string;
  /** What a series must match to count. */
  matchers: string[];
  /** The labels that any of its series has. */
  labels: Set<string>;
  /** Those that name its series' services, best first. */
  serviceLabels: ServiceLabel[];
  services: string[];
  /** The label in which OpenTelemetry's `namespace/name` names one of its services, if any does. */
  namespacedJob?: string;
}

/** Of a metric's samples, at a few times in the period. */
export interface Sampling {
  /** For each job and time, the seconds between its last two samples. Only a rising series shows it. */
  measured: number[];
  /** For each job, the same from how many samples it has, which a young job overstates. */
  counted: number[];
  /** No probe before this time found any. */
  firstSeconds?: number;
}

export interface Survey {
  /** Of all the metrics that have the scope's labels. */
  names: string[];
  /** Undefined if it has no series that could be this exporter's. */
  metric(name: string, exporter: Exporter): Promise<Metric | undefined>;
  sampling(metric: Metric): Promise<Sampling>;
  isNativeHistogram(metric: Metric): Promise<boolean>;
}

const labelMatchers = ({ labels }: Scope): string[] =>
  Object.entries(labels).map(([label, value]) => `${label}=${quote(value)}`);

function scopeMatchers({ namespaceLabel }: Exporter, scope: Scope): string[] {
  const matchers = labelMatchers(scope);
  if (scope.namespaces.length === 0 || !namespaceLabel) return matchers;
  return [...matchers, `${namespaceLabel}=~${quote(anyOf(scope.namespaces))}`];
}

export function requireScope({ labels }: Scope): void {
  const wrong = Object.keys(labels).find((label) => !/^[a-z_]\w*$/i.test(label));
  if (wrong !== undefined)
    throw new InputError(`"${wrong}" is not a label's name. Use letters, digits and underscores.`);
}

/** As in files, a condition on a label holds only where there is such a label. */
function ownMatchers(exporter: Exporter, labels: Set<string>): string[] | undefined {
  const { name, sign, only = [], except = [] } = exporter;
  if (sign && !labels.has(sign)) return undefined;
  // The kubelet's own statistics share some names with cAdvisor's, but have no cgroup.
  if (name === 'cadvisor' && labels.has('k8s_pod_name') && !labels.has('id')) return undefined;
  if (name === 'kubeletstats' && !labels.has('k8s_pod_name')) return undefined;
  return [
    ...only.filter(([label]) => labels.has(label)).map(matches),
    ...except.filter(([label]) => labels.has(label)).map(differs),
  ];
}

/** Best first. An application's service is named as that of any other series, log line or span. */
function namingLabels({ name, preset, service }: Exporter, labels: Set<string>): string[] {
  if ((preset ?? name) !== 'application') return service.filter((label) => labels.has(label));
  // To Micrometer's gRPC metrics, `service` is the interface that was called.
  const own = [...labels].filter((label) => label !== 'service' || !labels.has('methodType'));
  return SERVICE_FIELDS.flatMap((key) => own.filter((label) => fieldKey(label) === key));
}

/** Leaves out those that no value needs, but for the one that any pod to come will need. */
function neededRewrites(label: string, values: string[]): Rewrite[] {
  const all = rewritesFor(fieldKey(label));
  const isUsed = ([pattern]: Rewrite): boolean => {
    const whole = new RegExp(`^${pattern}$`);
    return values.some((value) => whole.test(value));
  };
  return all.filter((rewrite, i) => isUsed(rewrite) || (i > 0 && i === all.length - 1));
}

function probeGrid({ fromSeconds, toSeconds }: Period, most: number): Grid {
  const stepSeconds = Math.max(PROBE_SECONDS, Math.ceil((toSeconds - fromSeconds) / most));
  const length = Math.max(1, Math.ceil((toSeconds - fromSeconds) / stepSeconds));
  return { startSeconds: Math.floor(toSeconds) - (length - 1) * stepSeconds, stepSeconds, length };
}

export async function startSurvey(
  client: PrometheusClient,
  scope: Scope,
  period: Period,
): Promise<Survey> {
  const asked = new Map<string, Promise<Set<string>>>();
  function labelsOf(name: string, matchers: string[]): Promise<Set<string>> {
    const series = selector(name, matchers);
    if (!asked.has(series))
      asked.set(
        series,
        client.labelNames(series, period).then((names) => new Set(names)),
      );
    return asked.get(series)!;
  }

  async function metric(name: string, exporter: Exporter): Promise<Metric | undefined> {
    const scoped = scopeMatchers(exporter, scope);
    const labels = await labelsOf(name, scoped);
    // Span metrics and service graphs have a namespace only if they were set up to.
    if (scope.namespaces.length > 0 && !exporter.namespaceLabel)
      for (const label of exporter.placedBy?.filter((each) => labels.has(each)) ?? [])
        scoped.push(`${label}=~${quote(anyOf([...scope.namespaces, '']))}`);
    const own = ownMatchers(exporter, labels);
    const possible = namingLabels(exporter, labels);
    if (!own || possible.length === 0) return undefined;

    const matchers = [...own, ...scoped];
    const serviceLabels: ServiceLabel[] = [];
    const services = new Set<string>();
    // Each label is needed only if some series has none of the better ones.
    for (const label of possible) {
      const rest = [...matchers, ...serviceLabels.map((better) => `${better.name}=""`)];
      const restLabels = await labelsOf(name, rest);
      if (restLabels.size === 0) break;
      if (!restLabels.has(label)) continue;
      const values = await client.labelValues(label, selector(name, rest), period);
      serviceLabels.push({ name: label, rewrites: neededRewrites(label, values) });
      for (const value of values) services.add(serviceName(workloadOf(fieldKey(label), value)));
    }
    const job = ['exported_job', 'job'].find((label) => labels.has(label));
    const jobs =
      job && !exporter.isKubernetes
        ? await client.labelValues(job, selector(name, matchers), period)
        : [];
    const isNamespaced = jobs.some((each) => services.has(serviceName(each.split('/')[1] ?? '')));
    // Rewriting pods' names is much of a query's work, and often the job says the same.
    const isRewritten = serviceLabels.some(({ rewrites }) => rewrites.length > 0);
    const isSame = jobs.length === services.size && jobs.every((each) => services.has(each));
    if (isRewritten && job === 'job' && possible.includes(job) && isSame)
      serviceLabels.splice(0, Infinity, { name: job, rewrites: [] });
    // Some series exist only during a fault, such as Istio's of a service that has no healthy pod.
    if (serviceLabels.length === 0) serviceLabels.push({ name: possible[0]!, rewrites: [] });
    const namespacedJob = isNamespaced ? job : undefined;
    return { name, matchers, labels, serviceLabels, services: [...services], namespacedJob };
  }

  /** A few probes, or else enough to cover the period, which cost little where there is so little. */
  async function probe(promql: string): Promise<{ grid: Grid; all: Float64Array[] }> {
    const [few, every] = [probeGrid(period, PROBES), probeGrid(period, Infinity)];
    const read = async (grid: Grid): Promise<{ grid: Grid; all: Float64Array[] }> => ({
      grid,
      all: (await client.queryRange(promql, grid)).map(({ values }) => values),
    });
    const first = await read(few);
    return first.all.length > 0 || every.length === few.length ? first : read(every);
  }

  async function sampling({ name, matchers }: Metric): Promise<Sampling> {
    const recent = `${selector(name, matchers)}[${PROBE_SECONDS}s]`;
    const { grid, all } = await probe(`max by (job) (count_over_time(${recent}))`);
    if (all.length === 0) return { measured: [], counted: [] };
    const gaps = await client.queryRange(
      `quantile by (job) (0.5, (idelta(${recent}) > 0) / irate(${recent}))`,
      grid,
    );
    const firstRow = min(all, (counts) => counts.findIndex(Number.isFinite))!;
    return {
      measured: gaps.flatMap(({ values }) => [...values].filter(Number.isFinite)),
      counted: all.map((counts) => min(counts, (count) => PROBE_SECONDS / count)!),
      firstSeconds: grid.startSeconds + (firstRow - 1) * grid.stepSeconds,
    };
  }

  async function isNativeHistogram({ name, matchers }: Metric): Promise<boolean> {
    try {
      return (await probe(`count(histogram_count(${selector(name, matchers)}))`)).all.length > 0;
    } catch (error) {
      // A server that does not know the function has no native histograms.
      if (/histogram_count/.test((error as Error).message)) return false;
      throw error;
    }
  }

  // A selector needs a label that is not empty.
  const isNarrowed = Object.values(scope.labels).some(Boolean);
  const within = isNarrowed ? selector('', labelMatchers(scope)) : undefined;
  const names = await client.labelValues('__name__', within, period);
  // Others need quoting in PromQL, which older servers refuse.
  const plain = names.filter((name) => /^[a-z_]\w*$/i.test(name));
  return { names: plain, metric, sampling, isNativeHistogram };
}
