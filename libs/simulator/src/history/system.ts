import { sum } from 'd3-array';
import { randomStream, type Random } from '../random.ts';
import type { Service } from '../system.ts';
import { drawTopology } from './topology.ts';

export interface Memory {
  /** The share of its usual memory that a process lacks at its start, and how fast it gains it. */
  coldShare: number;
  warmUpSeconds: number;
  /** The share that each garbage collection frees, and the time between two. */
  garbageShare: number;
  collectionSeconds: number;
  /** As a multiple of the usual memory. */
  limit: number;
}

export interface VariedService extends Service {
  /** When the load is 1. */
  requestsPerSecond: number;
  /** The part of those that no service sends: users' requests, or a worker's messages. */
  arrivalsPerSecond: number;
  cores: number;
  memory: Memory;
  /** Whether a restart costs CPU and a few requests. */
  coldStarts: boolean;
  /** The deviation of the logarithm of a request's cost. */
  costNoise: number;
}

export interface VariedSystem {
  services: VariedService[];
  /** The busiest hour's traffic over the quietest's. */
  dailyRatio: number;
  peakSecondsUtc: number;
  weekendFactor: number;
  /** The deviation of the logarithm of the load. */
  loadNoise: number;
  /** Whether CPU and memory are reported as the sum of a service's replicas, or as their mean. */
  sumsReplicas: boolean;
  tracedShare: number;
}

const RAREST_PER_SECOND = 0.05;
const MAX_WORK_SECONDS = 0.6;
const MAX_ENTRY_ERROR_RATIO = 0.02;

function drawMemory(random: Random): Memory {
  const behaviour = random.pick(['flat', 'flat', 'warm-up', 'sawtooth']);
  const slow = behaviour === 'warm-up';
  return {
    coldShare: random.between(slow ? [0.25, 0.6] : [0, 0.3]),
    warmUpSeconds: random.logBetween(slow ? [300, 7200] : [10, 90]),
    garbageShare: behaviour === 'sawtooth' ? random.between([0.05, 0.45]) : 0,
    collectionSeconds: random.logBetween([20, 5400]),
    limit: random.logBetween([1.5, 6]),
  };
}

/** Everything about a system that lasts: its graph, sizes, speeds and cycles. */
export function drawSystem(systemSeed: number, count: number): VariedSystem {
  const random = randomStream(systemSeed, 'varied system');
  const entryRate = random.logBetween(random.unit() < 0.12 ? [RAREST_PER_SECOND, 3] : [3, 3000]);
  const entrySeconds = random.logBetween([0.004, MAX_WORK_SECONDS]);
  const dailyRatio = random.unit() < 0.2 ? 1 : random.logBetween([1.2, 5]);
  const cycles = {
    dailyRatio,
    peakSecondsUtc: random.integer([0, 86_399]),
    weekendFactor: dailyRatio === 1 || random.unit() < 0.3 ? 1 : random.between([0.45, 1.2]),
    loadNoise: random.logBetween([0.01, 0.15]),
    sumsReplicas: random.unit() < 0.7,
    tracedShare: Math.min(1, random.logBetween([0.5, 50]) / entryRate),
  };
  const costNoise = random.logBetween([0.01, 0.06]);

  const outline = drawTopology(count, random);
  const arrivals = outline.map(({ name }, index) => {
    if (index === 0) return entryRate;
    if (!name.endsWith('-worker')) return 0;
    return Math.max(RAREST_PER_SECOND, entryRate * random.logBetween([0.002, 0.5]));
  });
  const rates = [...arrivals];
  const visits = outline.map((_, index) => Number(index === 0));
  for (const [caller, { calls }] of outline.entries())
    for (const call of calls) {
      call.probability = Math.min(
        1,
        Math.max(call.probability, RAREST_PER_SECOND / rates[caller]!),
      );
      rates[call.callee]! += rates[caller]! * call.probability;
      visits[call.callee]! += visits[caller]! * call.probability;
    }

  const weights = outline.map(() => Math.exp(0.8 * random.normal()));
  const totalWeight = sum(weights, (weight, index) => weight * visits[index]!);
  const errors = outline.map(() => (random.unit() < 0.5 ? 0 : random.logBetween([1e-5, 0.02])));
  const totalErrors = sum(errors, (ratio, index) => ratio * visits[index]!);
  const services = outline.map(({ name, calls }, index): VariedService => {
    const peakUtilisation =
      random.logBetween([0.04, 0.5]) * Math.min(1, Math.sqrt(rates[index]! / 3));
    return {
      name,
      calls,
      database: name.endsWith('-db'),
      visits: visits[index]!,
      workSeconds: Math.min(MAX_WORK_SECONDS, (entrySeconds * weights[index]!) / totalWeight),
      utilisation: peakUtilisation / Math.sqrt(dailyRatio),
      memoryBytes: Math.round(random.logBetween([20, 4000])) * 2 ** 20,
      backgroundErrorRatio: errors[index]! * Math.min(1, MAX_ENTRY_ERROR_RATIO / totalErrors),
      requestsPerSecond: rates[index]!,
      arrivalsPerSecond: arrivals[index]!,
      cores: random.pick([0.25, 0.5, 1, 1, 2, 4]),
      memory: drawMemory(random),
      coldStarts: random.unit() < 0.6,
      costNoise: costNoise * random.between([0.6, 1.4]),
    };
  });
  return { services, ...cycles };
}
