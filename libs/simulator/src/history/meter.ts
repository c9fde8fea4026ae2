import type { Modality } from '@forewarn/contracts';
import { LOG_KINDS, RELEASE_KIND, SPAN_KINDS, type Series } from '@forewarn/telemetry';
import { addExpectedLines } from '../logs.ts';
import { IDLE_CPU_SHARE } from '../metrics.ts';
import { latencySeconds, NORMAL_P90, OWN_TIME_SPREAD } from '../queues.ts';
import { drift, randomStream, type Random } from '../random.ts';
import { limitBytes, runningJob, usedBytes } from './deployment.ts';
import type { HistorySettings } from './options.ts';
import type { State } from './state.ts';

/** What is expected of one step. Latencies are summed over its requests. */
const noTotals = () => ({
  requests: 0,
  errors: 0,
  maskedErrors: 0,
  p50: 0,
  p90: 0,
  selfSeconds: 0,
  cpuSeconds: 0,
  INFO: 0,
  WARN: 0,
  ERROR: 0,
});
type Totals = ReturnType<typeof noTotals>;

/** The median and P90 of `count` requests, which are jumpy when those are few. */
function sampleLatency(totals: Totals, count: number, random: Random): [number, number] {
  if (count === 0) return [NaN, NaN];
  const tail = Math.log(totals.p90 / totals.p50);
  const error = 1 / Math.sqrt(count);
  const noise = 0.01 + (1.25 * error * tail) / NORMAL_P90;
  const median = (totals.p50 / totals.requests) * Math.exp(noise * random.normal());
  const reach = (1 - 1 / count) * Math.max(0, 1 + (0.02 + error) * random.normal());
  return [median, median * Math.exp(tail * reach)];
}

export interface Meter {
  series: Series[];
  /** Counts the `seconds` that the state has just been advanced by. */
  add(seconds: number): void;
  /** Measures what was counted since the last row. */
  write(row: number): void;
}

/** Measures one service. Logs and spans are counted from their rates, and never written one by one. */
export function meter(state: State, index: number, settings: HistorySettings, rows: number): Meter {
  const { seed, stepSeconds } = settings;
  const { services, sumsReplicas, tracedShare } = state.system;
  const service = services[index]!;
  const deployment = state.deployments[index]!;
  const queue = state.queues[index]!;
  const [metrics, logs, traces] = (['metrics', 'logs', 'traces'] as const).map((modality) =>
    settings.modalities.includes(modality)
      ? randomStream(seed, `${modality} of ${service.name}`)
      : null,
  );
  const heapDrift = metrics && drift(metrics, service.costNoise / 3, 1800, stepSeconds);
  const columns = new Map<string, Series>();
  const series: Series[] = [];
  let totals = noTotals();

  function set(modality: Modality, kind: string, row: number, value: number): void {
    if (!columns.has(kind)) {
      const values = new Float32Array(rows).fill(NaN);
      series.push({ service: service.name, modality, kind, values });
      columns.set(kind, series.at(-1)!);
    }
    columns.get(kind)!.values[row] = value;
  }
  const reportedReplicas = (): number => (sumsReplicas ? deployment.replicas : 1);

  function add(seconds: number): void {
    if (queue.stress.down) return;
    const requestsPerSecond = state.rates[index]!;
    const requests = requestsPerSecond * seconds;
    let { p50, p90 } = latencySeconds(queue);
    if (state.fault) {
      // A few very slow requests would lower the quantiles of a log-normal fit, and not real ones.
      const healthy = latencySeconds(state.healthy[index]!);
      p50 = Math.max(p50, healthy.p50);
      p90 = Math.max(p90, healthy.p90);
    }
    totals.requests += requests;
    totals.errors += requests * queue.errorRatio;
    totals.p50 += requests * p50;
    totals.p90 += requests * p90;
    const job = runningJob(deployment, state.timeSeconds);
    const jobShare = job ? (job.factor - 1) * (IDLE_CPU_SHARE + service.utilisation) : 0;
    const cpuShare = IDLE_CPU_SHARE + queue.cpuShare + state.burstShares[index]! + jobShare;
    totals.cpuSeconds += seconds * cpuShare * deployment.cpuLevel * reportedReplicas();

    const { queues } = state;
    if (logs)
      addExpectedLines(
        totals,
        { system: services, service, queue, queues, requestsPerSecond },
        seconds,
      );
    if (!traces) return;
    totals.maskedErrors += requests * queue.stress.maskedErrorRatio * (1 - queue.errorRatio);
    totals.selfSeconds += requests * queue.ownSeconds;
    for (const { callee, probability, awaited } of service.calls)
      if (awaited)
        totals.selfSeconds += requests * probability * queues[callee]!.stress.networkSeconds;
  }

  function writeMetrics(row: number, random: Random): void {
    const cpuNoise = Math.exp((0.02 + 0.1 / Math.sqrt(stepSeconds)) * random.normal());
    set('metrics', 'cpu', row, (100 * service.cores * totals.cpuSeconds * cpuNoise) / stepSeconds);
    const level = 1 + 0.03 * Math.min(3, queue.load) + heapDrift!();
    const bytes = usedBytes(service, deployment, queue.stress, level, state.timeSeconds);
    set('metrics', 'mem', row, bytes * reportedReplicas());
    if (service.database) return;
    const errors = random.poisson(totals.errors);
    const requests = errors + random.poisson(Math.max(0, totals.requests - totals.errors));
    const [median, slow] = sampleLatency(totals, requests, random);
    set('metrics', 'workload', row, requests / stepSeconds);
    set('metrics', 'error', row, errors / stepSeconds);
    set('metrics', 'latency-50', row, median);
    set('metrics', 'latency-90', row, slow);
  }

  function writeLogs(row: number, random: Random): void {
    const warnings = random.poisson(totals.WARN);
    const errors = random.poisson(totals.ERROR);
    const lines = random.poisson(totals.INFO) + warnings + errors;
    set('logs', LOG_KINDS.lines, row, lines / stepSeconds);
    set('logs', LOG_KINDS.warnings, row, warnings / stepSeconds);
    set('logs', LOG_KINDS.errors, row, errors / stepSeconds);
  }

  function writeSpans(row: number, random: Random): void {
    const failing = totals.errors + totals.maskedErrors;
    const errors = random.poisson(tracedShare * failing);
    const spans = errors + random.poisson(tracedShare * Math.max(0, totals.requests - failing));
    const [median, slow] = sampleLatency(totals, spans, random);
    const noise = spans ? Math.exp((OWN_TIME_SPREAD * random.normal()) / Math.sqrt(spans)) : NaN;
    set('traces', SPAN_KINDS.spans, row, spans / stepSeconds);
    set('traces', SPAN_KINDS.errors, row, errors / stepSeconds);
    set('traces', SPAN_KINDS.median, row, median);
    set('traces', SPAN_KINDS.slow, row, slow);
    set('traces', SPAN_KINDS.selfTime, row, (noise * totals.selfSeconds) / totals.requests);
  }

  function write(row: number): void {
    // Limits and releases come from the platform, which reports them while the process is down.
    if (metrics && deployment.deployed) {
      set('metrics', 'mem-limit', row, limitBytes(service, deployment) * reportedReplicas());
      if (deployment.releasedSeconds > state.timeSeconds - stepSeconds)
        set('metrics', RELEASE_KIND, row, 1);
    }
    if (deployment.deployed) {
      // A dead service has no metrics, and its counts of lines and spans are zero.
      if (metrics && !queue.stress.down) writeMetrics(row, metrics);
      if (logs) writeLogs(row, logs);
      if (traces) writeSpans(row, traces);
    }
    totals = noTotals();
  }
  return { series, add, write };
}
