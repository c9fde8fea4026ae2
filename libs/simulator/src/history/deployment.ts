import { FULL_MEMORY } from '../faults.ts';
import { NO_STRESS, type Stress } from '../queues.ts';
import { restartStress, WARM_UP_SECONDS } from '../routine.ts';
import type { RoutineEvent } from './routine.ts';
import type { VariedService } from './system.ts';

/** How a service is running, after the routine so far. Levels are multiples of the first. */
export interface Deployment {
  deployed: boolean;
  startedSeconds: number;
  releasedSeconds: number;
  replicas: number;
  cpuLevel: number;
  memoryLevel: number;
  lastJob: RoutineEvent | null;
}

export const firstDeployment = (deployed: boolean, startedSeconds: number): Deployment => ({
  deployed,
  startedSeconds,
  releasedSeconds: -Infinity,
  replicas: 1,
  cpuLevel: 1,
  memoryLevel: 1,
  lastJob: null,
});

/** A level does not wander off over many releases. */
const bounded = (level: number): number => Math.min(4, Math.max(0.4, level));

export function applyEvent(deployment: Deployment, event: RoutineEvent): void {
  const { kind, startSeconds } = event;
  if (kind === 'release' || kind === 'restart' || kind === 'new-service')
    deployment.startedSeconds = startSeconds;
  if (kind === 'new-service' || kind === 'retirement') deployment.deployed = kind === 'new-service';
  if (kind === 'scaling') deployment.replicas = event.factor;
  if (kind === 'job') deployment.lastJob = event;
  if (kind === 'release') {
    deployment.releasedSeconds = startSeconds;
    deployment.cpuLevel = bounded(deployment.cpuLevel * event.factor);
    deployment.memoryLevel = bounded(deployment.memoryLevel * event.memoryFactor);
  }
}

export const runningJob = ({ lastJob }: Deployment, timeSeconds: number): RoutineEvent | null =>
  lastJob && timeSeconds <= lastJob.endSeconds ? lastJob : null;

export const startStress = (
  service: VariedService,
  { startedSeconds }: Deployment,
  timeSeconds: number,
): Stress =>
  service.coldStarts ? restartStress(startedSeconds + WARM_UP_SECONDS, timeSeconds) : NO_STRESS;

/** A release that needs more memory comes with a limit that leaves it this much room. */
const LEAST_HEADROOM = 1.5;

/** One replica's memory limit. */
export const limitBytes = (service: VariedService, { memoryLevel }: Deployment): number =>
  service.memoryBytes * Math.max(service.memory.limit, LEAST_HEADROOM * memoryLevel);

/** One replica's memory in use. `level` multiplies what it would use with no leak. */
export function usedBytes(
  service: VariedService,
  deployment: Deployment,
  { extraMemory }: Stress,
  level: number,
  timeSeconds: number,
): number {
  const { coldShare, warmUpSeconds, garbageShare, collectionSeconds } = service.memory;
  const ageSeconds = timeSeconds - deployment.startedSeconds;
  const healthy =
    service.memoryBytes *
    deployment.memoryLevel *
    level *
    (runningJob(deployment, timeSeconds)?.memoryFactor ?? 1) *
    (1 - coldShare * Math.exp(-ageSeconds / warmUpSeconds)) *
    (1 - garbageShare * (1 - ((ageSeconds / collectionSeconds) % 1)));
  const leaked = Math.max(0, extraMemory) / FULL_MEMORY;
  return healthy + leaked * (limitBytes(service, deployment) - healthy);
}
