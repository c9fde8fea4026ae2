// Asks a server what it holds: a metric's labels, the ones that name its service, and its scrape interval.
import { InputError } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import { fieldKey, rewritesFor, workloadOf, type Exporter } from '@forewarn/telemetry';
import { min } from 'd3-array';
import type { Grid, PrometheusClient } from '../client.ts';
import { anyOf, differs, matches, quote, selector, type ServiceLabel } from '../promql.ts';
import { serviceName } from '../read-series.ts';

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
  /** Of all the server's metrics. */
  names: string[];
  /** Undefined if it has no series that could be this exporter's. */
  metric(name: string, exporter: Exporter): Promise<Metric | undefined>;
  sampling(metric: Metric): Promise<Sampling>;
  isNativeHistogram(metric: Metric): Promise<boolean>;
}

function scopeMatchers({ namespaceLabel }: Exporter, scope: Scope): string[] {
  const matchers = Object.entries(scope.labels).map(([label, value]) => `${label}=${quote(value)}`);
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
    const own = ownMatchers(exporter, labels);
    // To Micrometer's gRPC metrics, `service` is the interface that was called.
    const possible = exporter.service.filter(
      (label) => labels.has(label) && !(label === 'service' && labels.has('methodType')),
    );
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
      const key = fieldKey(label);
      const values = await client.labelValues(label, selector(name, rest), period);
      // A job is rewritten only if it is `namespace/name`, which most never are.
      const isRewritten = key.endsWith('job')
        ? values.some((value) => value.includes('/'))
        : rewritesFor(key).length > 0;
      serviceLabels.push({ name: label, isRewritten });
      for (const value of values) services.add(serviceName(workloadOf(key, value)));
    }
    // Some series exist only during a fault, such as Istio's of a service that has no healthy pod.
    if (serviceLabels.length === 0) serviceLabels.push({ name: possible[0]!, isRewritten: false });
    return { name, matchers, labels, serviceLabels, services: [...services] };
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

  const names = await client.labelValues('__name__', undefined, period);
  // Others need quoting in PromQL, which older servers refuse.
  const plain = names.filter((name) => /^[a-z_]\w*$/i.test(name));
  return { names: plain, metric, sampling, isNativeHistogram };
}
