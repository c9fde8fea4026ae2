import type { System } from './system.ts';

/** What a fault or a deploy does to one service. Nothing else acts on the system. */
export interface Stress {
  /** The share of the CPU that requests cannot use. */
  stolenCpu: number;
  /** The share of the connection pool that is lost. */
  lostPool: number;
  /** Memory in use beyond the usual, as a multiple of the usual. */
  extraMemory: number;
  delaySeconds: number;
  exceptionRatio: number;
  /** The share of requests that fail behind a caller's cache, and so show only in spans. */
  maskedErrorRatio: number;
  /** Log lines per second about a failing certificate renewal. */
  renewalFailuresPerSecond: number;
  /** What a call to the service takes beyond the time that the service measures. */
  networkSeconds: number;
  /** The share of calls that fail for the caller, though the service counts no error. */
  lostReplyRatio: number;
  /** The share of requests that never arrive. */
  lostTraffic: number;
  /** The process is not running: it reports nothing, and calls nobody. */
  down: boolean;
}

export const NO_STRESS: Stress = {
  stolenCpu: 0,
  lostPool: 0,
  extraMemory: 0,
  delaySeconds: 0,
  exceptionRatio: 0,
  maskedErrorRatio: 0,
  renewalFailuresPerSecond: 0,
  networkSeconds: 0,
  lostReplyRatio: 0,
  lostTraffic: 0,
  down: false,
};

/** A service's true state, before measurement noise. `own` leaves out the calls it makes. */
export interface Queue {
  stress: Stress;
  /** Multiplies the cost of a request: noisy neighbours, cold caches, a new version. */
  cost: number;
  /** Multiplies the system's load, for this service alone. */
  load: number;
  /** False before a new service appears and after it retires, when nobody calls it. */
  deployed: boolean;
  /** How long the work already queued takes to drain. */
  backlogSeconds: number;
  cpuShare: number;
  ownSeconds: number;
  ownErrorRatio: number;
  meanSeconds: number;
  varianceSeconds2: number;
  errorRatio: number;
}

export const TIMEOUT_SECONDS = 3;
/** Standard deviation over mean of a request's own time. */
export const OWN_TIME_SPREAD = 0.6;
const WORKERS = 2;
/** The steady-state wait diverges at 1; beyond this the backlog carries the growth. */
const MAX_STEADY_UTILISATION = 0.95;
export const NORMAL_P90 = 1.2816;

export function idleQueues(system: System): Queue[] {
  return system.map(() => ({
    stress: NO_STRESS,
    cost: 1,
    load: 1,
    deployed: true,
    backlogSeconds: 0,
    cpuShare: 0,
    ownSeconds: 0,
    ownErrorRatio: 0,
    meanSeconds: 0,
    varianceSeconds2: 0,
    errorRatio: 0,
  }));
}

/** Advances every queue in place, callees first so that each caller sees their new state. */
export function advanceQueues(
  system: System,
  queues: Queue[],
  load: number,
  seconds: number,
): void {
  for (let index = system.length - 1; index >= 0; index--) {
    const service = system[index]!;
    const queue = queues[index]!;
    const { stolenCpu, lostPool, delaySeconds, exceptionRatio } = queue.stress;

    const demand = service.utilisation * load * queue.load * queue.cost;
    const capacity = (1 - stolenCpu) * (1 - lostPool);
    const utilisation = demand / capacity;
    const backlog = queue.backlogSeconds + (utilisation - 1) * seconds;
    queue.backlogSeconds = Math.min(TIMEOUT_SECONDS, Math.max(0, backlog));
    queue.cpuShare = stolenCpu + Math.min(demand, capacity);

    // The mean wait of an M/M/2 queue is rho^2 / (1 - rho^2) service times.
    const busy = Math.min(utilisation, MAX_STEADY_UTILISATION) ** WORKERS;
    const workSeconds = (service.workSeconds * queue.cost) / (1 - stolenCpu);
    const waitSeconds = (workSeconds * busy) / (1 - busy) / (1 - lostPool);
    const ownSeconds = workSeconds + waitSeconds + queue.backlogSeconds + delaySeconds;
    queue.ownSeconds = Math.min(ownSeconds, TIMEOUT_SECONDS);

    const shed = backlog > TIMEOUT_SECONDS ? 1 - 1 / utilisation : 0;
    const timedOut = Math.exp(-((TIMEOUT_SECONDS / ownSeconds) ** 2));
    let succeeded =
      (1 - service.backgroundErrorRatio) * (1 - exceptionRatio) * (1 - shed) * (1 - timedOut);
    queue.ownErrorRatio = 1 - succeeded;

    queue.meanSeconds = queue.ownSeconds;
    queue.varianceSeconds2 = (OWN_TIME_SPREAD * queue.ownSeconds) ** 2;
    for (const { callee, probability, awaited } of service.calls) {
      const called = queues[callee]!;
      if (!awaited || !called.deployed) continue;
      const { varianceSeconds2, stress } = called;
      const meanSeconds = called.meanSeconds + stress.networkSeconds;
      const errorRatio = called.errorRatio + stress.lostReplyRatio * (1 - called.errorRatio);
      queue.meanSeconds += probability * meanSeconds;
      queue.varianceSeconds2 +=
        probability * (varianceSeconds2 + (1 - probability) * meanSeconds ** 2);
      succeeded *= 1 - probability * errorRatio;
    }
    queue.errorRatio = 1 - succeeded;
  }
}

/** Quantiles of the log-normal distribution that has the queue's mean and variance. */
export function latencySeconds(queue: Queue): { p50: number; p90: number } {
  const spread = 1 + queue.varianceSeconds2 / queue.meanSeconds ** 2;
  const p50 = queue.meanSeconds / Math.sqrt(spread);
  return { p50, p90: p50 * Math.exp(NORMAL_P90 * Math.sqrt(Math.log(spread))) };
}
