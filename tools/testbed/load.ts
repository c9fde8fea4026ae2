// The shop's users. They judge the SLO from their own requests, and send no telemetry.
import { mean, quantile } from 'd3-array';
import { getStatus } from './get-status.ts';

const REQUESTS_PER_SECOND = 15;
/** It is breached as soon as either limit is passed by the requests that ended in one window. */
export const SLO = { windowSeconds: 5, p90Seconds: 0.3, errorRatio: 0.05 };

export interface Outcome {
  endSeconds: number;
  latencySeconds: number;
  failed: boolean;
}

export const nowSeconds = (): number => Date.now() / 1000;

export const breaches = (window: Outcome[]): boolean =>
  quantile(window, 0.9, (outcome) => outcome.latencySeconds)! > SLO.p90Seconds ||
  mean(window, (outcome) => Number(outcome.failed))! > SLO.errorRatio;

export interface Load {
  isBreached(): boolean;
  /** When each breach began, in Unix seconds. */
  breachTimes: number[];
  stop(): void;
}

/** Requests leave on time whether or not earlier ones are answered, as real users' do. */
export function startLoad(url: () => string): Load {
  const breachTimes: number[] = [];
  const judgedFromSeconds = nowSeconds() + SLO.windowSeconds;
  let window: Outcome[] = [];
  let breached = false;

  async function order(): Promise<void> {
    const startSeconds = nowSeconds();
    const failed = (await getStatus(url())) !== 200;
    const endSeconds = nowSeconds();
    window = window.filter((outcome) => outcome.endSeconds > endSeconds - SLO.windowSeconds);
    window.push({ endSeconds, latencySeconds: endSeconds - startSeconds, failed });
    const before = breached;
    breached = endSeconds >= judgedFromSeconds && breaches(window);
    if (breached && !before) breachTimes.push(endSeconds);
  }

  let timer: NodeJS.Timeout;
  (function next(): void {
    void order();
    timer = setTimeout(next, ((0.5 + Math.random()) * 1000) / REQUESTS_PER_SECOND);
  })();
  return { isBreached: () => breached, breachTimes, stop: () => clearTimeout(timer) };
}
