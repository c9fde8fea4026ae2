import { advanceQueues, idleQueues, latencySeconds, type Queue } from '../queues.ts';
import { SLO } from '../slo.ts';
import type { System } from '../system.ts';

/** The SLO allows this many times the usual P90 latency. */
export const SLO_LATENCY_FACTOR = 3;
const SLO_LOST_TRAFFIC = 0.9;

/** A service at the nominal load. */
export interface Usual {
  latencyP90Seconds: number;
  errorRatio: number;
}

export function usualOf(system: System): Usual[] {
  const queues = idleQueues(system);
  advanceQueues(system, queues, 1, 1);
  return queues.map((queue) => ({
    latencyP90Seconds: latencySeconds(queue).p90,
    errorRatio: queue.errorRatio,
  }));
}

/** How far a service has gone, as its callers see it, from its usual state (0) to the SLO's limit (1). */
export function pressureOn(queue: Queue, usual: Usual): number {
  const { networkSeconds, lostReplyRatio, lostTraffic } = queue.stress;
  const slowdown = (latencySeconds(queue).p90 + networkSeconds) / usual.latencyP90Seconds;
  return Math.max(
    (slowdown - 1) / (SLO_LATENCY_FACTOR - 1),
    (queue.errorRatio + lostReplyRatio - usual.errorRatio) / SLO.errorRatio,
    lostTraffic / SLO_LOST_TRAFFIC,
  );
}
