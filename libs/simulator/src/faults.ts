import {
  advanceQueues,
  idleQueues,
  latencySeconds,
  NO_STRESS,
  TIMEOUT_SECONDS,
  type Stress,
} from './queues.ts';
import { sloPressure } from './slo.ts';
import type { Service, System } from './system.ts';

export const DEFAULT_FAULT_KINDS = [
  'cpu-hog',
  'memory-leak',
  'growing-delay',
  'exhausted-pool',
  'exceptions',
] as const;
export const FAULT_KINDS = [...DEFAULT_FAULT_KINDS, 'log-only', 'trace-only'] as const;
export type FaultKind = (typeof FAULT_KINDS)[number];

export interface Fault {
  service: string;
  kind: FaultKind;
  /** From 0 to 1, once fully developed. */
  severity: number;
  startSeconds: number;
  /** How long it takes to develop fully. */
  rampSeconds: number;
  /** Null when it outlasts the case. */
  endSeconds: number | null;
}

export interface Mechanism {
  /** A sudden fault ramps up in seconds. A latent one does nothing until its ramp is over. */
  onset: 'sudden' | 'gradual' | 'latent';
  /** A database reports only CPU and memory, so it gets the faults that show there. */
  hitsDatabases: boolean;
  stress(level: number): Partial<Stress>;
}

/** The `extraMemory` at which a leak has taken all that the limit leaves. */
export const FULL_MEMORY = 1.5;

export const MECHANISMS: Record<FaultKind, Mechanism> = {
  'cpu-hog': {
    onset: 'sudden',
    hitsDatabases: true,
    stress: (level) => ({ stolenCpu: 0.98 * level }),
  },
  // The collector takes ever more of the CPU as the heap fills.
  'memory-leak': {
    onset: 'gradual',
    hitsDatabases: true,
    stress: (level) => ({ extraMemory: FULL_MEMORY * level, stolenCpu: 0.98 * level ** 3 }),
  },
  'growing-delay': {
    onset: 'gradual',
    hitsDatabases: false,
    stress: (level) => ({ delaySeconds: TIMEOUT_SECONDS * level }),
  },
  // Connections in use leak, so the loss slows as the pool shrinks. Each keeps its buffers.
  'exhausted-pool': {
    onset: 'gradual',
    hitsDatabases: false,
    stress: (level) => ({ lostPool: 1 - 0.02 ** level, extraMemory: 0.15 * level }),
  },
  exceptions: {
    onset: 'sudden',
    hitsDatabases: false,
    stress: (level) => ({ exceptionRatio: level }),
  },
  // A certificate cannot be renewed, which is only logged until it expires.
  'log-only': {
    onset: 'latent',
    hitsDatabases: false,
    stress: (level) => ({ exceptionRatio: level, renewalFailuresPerSecond: 1 }),
  },
  // Calls fail with a gRPC status inside an HTTP 200, and callers use a cache until it expires.
  'trace-only': {
    onset: 'latent',
    hitsDatabases: false,
    stress: (level) => ({ exceptionRatio: level, maskedErrorRatio: 0.7 }),
  },
};

export const canHit = (kind: FaultKind, service: Service): boolean =>
  !service.database || MECHANISMS[kind].hitsDatabases;

export function faultStress(fault: Fault, timeSeconds: number): Stress {
  if (timeSeconds <= fault.startSeconds || timeSeconds > (fault.endSeconds ?? Infinity))
    return NO_STRESS;
  const { onset, stress } = MECHANISMS[fault.kind];
  const progress = Math.min(1, (timeSeconds - fault.startSeconds) / fault.rampSeconds);
  const level = fault.severity * (onset === 'latent' ? Math.floor(progress) : progress);
  return { ...NO_STRESS, ...stress(level) };
}

export interface FaultSite {
  /** Index into the system. */
  service: number;
  kind: FaultKind;
}

const SETTLING_SECONDS = 60;

/** The gateway's SLO pressure, free of noise, a minute into a fault of constant severity. */
export function settledPressure(
  system: System,
  site: FaultSite,
  severity: number,
  load: number,
): number {
  const queues = idleQueues(system);
  queues[site.service]!.stress = { ...NO_STRESS, ...MECHANISMS[site.kind].stress(severity) };
  advanceQueues(system, queues, load, SETTLING_SECONDS);
  return sloPressure(latencySeconds(queues[0]!).p90, queues[0]!.errorRatio);
}

/** The severity that puts the gateway under `pressure`, by bisection; 1 if none does. */
export function severityFor(
  system: System,
  site: FaultSite,
  pressure: number,
  load: number,
): number {
  let [low, high] = [0, 1];
  while (high - low > 1e-4) {
    const middle = (low + high) / 2;
    if (settledPressure(system, site, middle, load) < pressure) low = middle;
    else high = middle;
  }
  return high;
}
