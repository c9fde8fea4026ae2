import { range } from 'd3-array';
import { NO_STRESS, type Stress } from './queues.ts';
import type { Random } from './random.ts';
import type { System } from './system.ts';

/** What happens to a healthy system: the daily cycle, traffic surges, deploys and restarts. */

export const DAY_SECONDS = 86_400;
const DAILY_SWING = 0.3;
const PEAK_SECONDS_UTC = 15 * 3600;

export function dailyCycle(timeSeconds: number): number {
  return 1 + DAILY_SWING * Math.cos((2 * Math.PI * (timeSeconds - PEAK_SECONDS_UTC)) / DAY_SECONDS);
}

export interface Period {
  startSeconds: number;
  endSeconds: number;
}

export interface Surge extends Period {
  factor: number;
}

export interface Deploy extends Period {
  service: string;
  /** The new version's cost per request and memory, as multiples of the first version's. */
  cost: number;
  memory: number;
}

const SURGE_RAMP_SECONDS = 60;
export const WARM_UP_SECONDS = 180;

export function poissonStarts(period: Period, perDay: number, random: Random): number[] {
  const count = random.poisson((perDay * (period.endSeconds - period.startSeconds)) / DAY_SECONDS);
  return range(count)
    .map(() => random.integer([period.startSeconds, period.endSeconds]))
    .sort((a, b) => a - b);
}

export function planSurges(period: Period, perDay: number, random: Random): Surge[] {
  return poissonStarts(period, perDay, random).map((startSeconds) => ({
    startSeconds,
    endSeconds: startSeconds + random.integer([300, 1800]),
    factor: random.between([1.4, 2]),
  }));
}

export function planDeploys(
  system: System,
  period: Period,
  perDay: number,
  random: Random,
): Deploy[] {
  const deployable = system.filter((service) => !service.database);
  return poissonStarts(period, perDay, random).map((startSeconds) => ({
    startSeconds,
    endSeconds: startSeconds + WARM_UP_SECONDS,
    service: random.pick(deployable).name,
    cost: random.between([0.92, 1.08]),
    memory: random.between([0.9, 1.1]),
  }));
}

/** A restart is a deploy of the version that is running. */
export function withRestarts(deploys: Deploy[], restarts: Deploy[]): Deploy[] {
  const unchanged = restarts.map((restart) => {
    const { cost = 1, memory = 1 } =
      deploys.findLast(
        (d) => d.service === restart.service && d.startSeconds <= restart.startSeconds,
      ) ?? {};
    return { ...restart, cost, memory };
  });
  return [...deploys, ...unchanged].toSorted((a, b) => a.startSeconds - b.startSeconds);
}

/** Surges that overlap do not add up, so healthy traffic at most doubles. */
export function surgeFactor(surges: Surge[], timeSeconds: number): number {
  let largest = 1;
  for (const { startSeconds, endSeconds, factor } of surges) {
    const insideSeconds = Math.min(timeSeconds - startSeconds, endSeconds - timeSeconds);
    largest = Math.max(largest, 1 + (factor - 1) * Math.min(1, insideSeconds / SURGE_RAMP_SECONDS));
  }
  return largest;
}

/** A restart drops a few requests, then compiles and refills its heap while it warms up. */
export function restartStress(warmSeconds: number, timeSeconds: number): Stress {
  if (timeSeconds >= warmSeconds) return NO_STRESS;
  const cold = (warmSeconds - timeSeconds) / WARM_UP_SECONDS;
  return {
    ...NO_STRESS,
    stolenCpu: 0.25 * cold ** 4,
    extraMemory: -0.45 * cold ** 2,
    exceptionRatio: 0.015 * cold ** 12,
  };
}
