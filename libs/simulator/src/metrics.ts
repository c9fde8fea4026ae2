import { latencySeconds, type Queue } from './queues.ts';
import { drift, type Random } from './random.ts';
import { NOMINAL_REQUESTS_PER_SECOND, type Service } from './system.ts';

const RESOURCE_METRICS = ['cpu', 'mem'] as const;
const METRICS = [...RESOURCE_METRICS, 'workload', 'error', 'latency-50', 'latency-90'] as const;
export type Metric = (typeof METRICS)[number];

/** CPU in percent, memory in bytes, workload and errors per second, latencies in seconds. */
export type Reading = Record<Metric, number>;

const metricsOf = (service: Service): readonly Metric[] =>
  service.database ? RESOURCE_METRICS : METRICS;

export const IDLE_CPU_SHARE = 0.015;
const HICCUPS_PER_SECOND = 1 / 400;

/** Measures one service once per `seconds`. Noise shrinks with the requests that a reading covers. */
export function meter(
  service: Service,
  seconds: number,
  random: Random,
): (queue: Queue, load: number, memoryFactor: number) => Reading {
  const heapDrift = drift(random, 0.012, 90, seconds);
  const cpuNoise = 0.02 + 0.05 / Math.sqrt(seconds);
  return (queue, load, memoryFactor) => {
    const expected = NOMINAL_REQUESTS_PER_SECOND * service.visits * load * seconds;
    const requests = Math.max(1, Math.round(expected + Math.sqrt(expected) * random.normal()));
    const errors = Math.min(requests, random.poisson(requests * queue.errorRatio));
    const { p50, p90 } = latencySeconds(queue);
    const latencyNoise = Math.exp((0.01 + 0.6 / Math.sqrt(requests)) * random.normal());
    const tailNoise = Math.exp((0.02 + 0.8 / Math.sqrt(requests)) * random.normal());
    // A collector pause or a slow disk stretches one second's tail.
    const hiccup = random.unit() < HICCUPS_PER_SECOND * seconds ? 1 + 1.5 / seconds : 1;
    const cpuShare = (IDLE_CPU_SHARE + queue.cpuShare) * (1 + cpuNoise * random.normal());
    const heap = memoryFactor + queue.stress.extraMemory + 0.04 * load + heapDrift();
    return {
      cpu: 100 * Math.min(1, cpuShare),
      mem: service.memoryBytes * (heap + 0.03 * queue.backlogSeconds),
      workload: requests / seconds,
      error: errors / seconds,
      'latency-50': p50 * latencyNoise,
      'latency-90': (p50 + (p90 - p50) * tailNoise * hiccup) * latencyNoise,
    };
  };
}

const STEPS_PER_UNIT: Reading = {
  cpu: 100,
  mem: 1,
  workload: 100,
  error: 1000,
  'latency-50': 1e5,
  'latency-90': 1e5,
};

/** The mean of some readings of every service, rounded, in the order of `metricColumns`. */
export function scrape(system: readonly Service[], window: Reading[][]): number[] {
  const values: number[] = [];
  for (const [index, service] of system.entries())
    for (const metric of metricsOf(service)) {
      let total = 0;
      for (const readings of window) total += readings[index]![metric];
      const steps = STEPS_PER_UNIT[metric];
      values.push(Math.round((total / window.length) * steps) / steps);
    }
  return values;
}

export function metricColumns(system: readonly Service[]): string[] {
  return system.flatMap((service) =>
    metricsOf(service).map((metric) => `${service.name}_${metric}`),
  );
}
