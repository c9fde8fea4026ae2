// A simulated history as Prometheus would hold it: prom-client's and cAdvisor's series, and the
// `ALERTS` of a plain rule on the entry service's SLO.
import type { simulateHistory } from '@forewarn/simulator';
import { group } from 'd3-array';

type History = ReturnType<typeof simulateHistory>;

/** prom-client's default buckets. */
const BOUNDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, Infinity];
/** The rule's `for`. */
const PENDING_SECONDS = 60;

/** The share of a log-logistic distribution that is at or below `bound`. */
function shareBelow(bound: number, median: number, p90: number): number {
  const shape = Math.log(9) / Math.log(Math.max(1.01, p90 / median));
  return 1 / (1 + (bound / median) ** -shape);
}

/** Returns a function that gives the OpenMetrics samples of each row in turn. */
export function scraper({
  recording,
  calls,
  entryServices,
  slo,
}: History): (row: number) => string[] {
  const { times, stepSeconds } = recording;
  const byService = group(recording.series, ({ service }) => service);
  const totals = new Map<string, number>();
  let breachedSeconds = 0;

  return (row) => {
    const lines: string[] = [];
    const gauge = (series: string, value: number): void =>
      void (Number.isFinite(value) && lines.push(`${series} ${value} ${times[row]}`));
    function counter(series: string, perSecond: number, digits: number = 0): void {
      const total = (totals.get(series) ?? 0) + (perSecond * stepSeconds || 0);
      totals.set(series, total);
      gauge(series, Number(total.toFixed(digits)));
    }
    let isBreached = false;
    for (const [service, own] of byService) {
      const valueOf = (kind: string): number =>
        own.find((s) => s.kind === kind)?.values[row] ?? NaN;
      if (valueOf('release') > 0) totals.set(service, (totals.get(service) ?? 0) + 1);
      if (Number.isNaN(valueOf('mem'))) continue;
      const pod = `namespace="shop",pod="${service}-5f55b6cf68-qmx8k"`;
      const container = `job="kubelet",${pod},container="app"`;
      counter(`container_cpu_usage_seconds_total{${container}}`, valueOf('cpu') / 100, 3);
      gauge(`container_memory_working_set_bytes{${container}}`, valueOf('mem'));
      gauge(`container_spec_memory_limit_bytes{${container}}`, valueOf('mem-limit'));
      const app = `job="${service}",${pod}`;
      gauge(`app_build_info{${app},version="1.${totals.get(service) ?? 0}"}`, 1);
      const [workload, errors] = [valueOf('workload'), valueOf('error') || 0];
      if (Number.isNaN(workload)) continue;
      const [median, p90] = [valueOf('latency-50'), valueOf('latency-90')];
      counter(`http_requests_total{${app},code="200"}`, Math.max(0, workload - errors));
      counter(`http_requests_total{${app},code="500"}`, errors);
      const durations = 'http_request_duration_seconds';
      for (const bound of BOUNDS)
        counter(
          `${durations}_bucket{${app},le="${bound === Infinity ? '+Inf' : bound}"}`,
          workload * shareBelow(bound, median, p90),
        );
      counter(`${durations}_count{${app}}`, workload);
      counter(`${durations}_sum{${app}}`, workload * median, 3);
      for (const { callee } of calls.filter(({ caller }) => caller === service))
        counter(`http_client_requests_total{${app},host="${callee}.shop.svc"}`, workload);
      if (entryServices.includes(service))
        isBreached ||= p90 > slo.latencyP90Seconds || errors / workload > slo.errorRatio;
    }
    breachedSeconds = isBreached ? breachedSeconds + stepSeconds : 0;
    if (breachedSeconds > PENDING_SECONDS)
      gauge('ALERTS{alertname="SloBreached",alertstate="firing",severity="page"}', 1);
    gauge('ALERTS{alertname="Watchdog",alertstate="firing",severity="none"}', 1);
    return lines;
  };
}
