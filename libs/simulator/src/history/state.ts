import { advanceQueues, idleQueues, type Queue } from '../queues.ts';
import { runningJob, startStress, type Deployment } from './deployment.ts';
import { stressAt, type PlannedFault } from './plan-fault.ts';
import { usualOf, type Usual } from './pressure.ts';
import type { VariedSystem } from './system.ts';

/** The true state of a system. Each array has an item for each service. */
export interface State {
  system: VariedSystem;
  usual: Usual[];
  timeSeconds: number;
  deployments: Deployment[];
  fault: PlannedFault | null;
  queues: Queue[];
  /** While a fault is on, the queues as they would be without it. */
  healthy: Queue[];
  /** Requests per second. */
  rates: Float64Array;
  /** The CPU that a service borrows beyond its own, as a share of its own. */
  burstShares: Float64Array;
  /** Noise that multiplies each service's requests, and the cost of one. */
  rateNoise: Float64Array;
  costNoise: Float64Array;
}

export function firstState(
  system: VariedSystem,
  deployments: Deployment[],
  timeSeconds: number,
): State {
  const each = (value: number): Float64Array => new Float64Array(deployments.length).fill(value);
  return {
    system,
    usual: usualOf(system.services),
    timeSeconds,
    deployments,
    fault: null,
    queues: idleQueues(system.services),
    healthy: [],
    rates: each(0),
    burstShares: each(0),
    rateNoise: each(1),
    costNoise: each(1),
  };
}

/** A service borrows CPU above this utilisation, so that routine alone never overloads it. */
const MAX_ROUTINE_UTILISATION = 0.6;
const JOB_SLOWDOWN = 1.1;

/** Advances the state by `seconds`, with the traffic at `load` times the nominal. */
export function advance(state: State, load: number, seconds: number): void {
  const { system, deployments, fault, queues, healthy, rates } = state;
  const { services } = system;
  const now = (state.timeSeconds += seconds);
  for (let index = 0; index < services.length; index++)
    rates[index] = services[index]!.arrivalsPerSecond * load;

  for (let index = 0; index < services.length; index++) {
    const service = services[index]!;
    const deployment = deployments[index]!;
    const queue = queues[index]!;
    const start = startStress(service, deployment, now);
    queue.stress = fault?.service === index ? stressAt(fault, start, now) : start;
    queue.deployed = deployment.deployed;
    queue.cost = state.costNoise[index]! * (runningJob(deployment, now) ? JOB_SLOWDOWN : 1);

    const serves = deployment.deployed && !queue.stress.down;
    rates[index]! *= serves ? state.rateNoise[index]! * (1 - queue.stress.lostTraffic) : 0;
    for (const { callee, probability } of service.calls)
      rates[callee]! += rates[index]! * probability;

    const offered = rates[index]! / service.requestsPerSecond / deployment.replicas;
    const perLoad = service.utilisation * queue.cost;
    queue.load = Math.min(offered, (MAX_ROUTINE_UTILISATION * (1 - start.stolenCpu)) / perLoad);
    state.burstShares[index] = (offered - queue.load) * perLoad;
    if (!fault) continue;
    const twin = healthy[index]!;
    twin.stress = start;
    twin.deployed = queue.deployed;
    twin.cost = queue.cost;
    twin.load = queue.load;
  }
  advanceQueues(services, queues, 1, seconds);
  if (fault) advanceQueues(services, healthy, 1, seconds);
}
