// How often a service's metrics, logs or traces are really sampled. A grid that is finer repeats each
// sample, and a single spike would then look as if it had lasted.
import type { Pooled } from '@forewarn/contracts';
import { LATE } from '@forewarn/telemetry';

export interface Cadence {
  seconds: number;
  /** When a value last changed, and how long before that the one before did. */
  changedSeconds: number;
  gapSeconds: number;
  sampledSeconds: number;
}

export const initialCadence = (stepSeconds: number, rule: Pooled['cadence']): Cadence => ({
  seconds: Math.max(stepSeconds, rule.assumedSeconds),
  changedSeconds: NaN,
  gapSeconds: NaN,
  sampledSeconds: -Infinity,
});

/** Advances `cadence` in place by a row that has values. Returns whether they are a new sample. */
export function isNewSample(
  cadence: Cadence,
  timeSeconds: number,
  hasChanged: boolean,
  stepSeconds: number,
  rule: Pooled['cadence'],
): boolean {
  if (hasChanged) {
    const gapSeconds = timeSeconds - cadence.changedSeconds;
    const isRegular = gapSeconds === cadence.gapSeconds && gapSeconds <= rule.maxSeconds;
    if (gapSeconds < cadence.seconds || isRegular) cadence.seconds = gapSeconds;
    cadence.changedSeconds = timeSeconds;
    cadence.gapSeconds = gapSeconds;
  } else if (
    cadence.seconds > stepSeconds &&
    timeSeconds - cadence.sampledSeconds < LATE * cadence.seconds
  )
    return false;
  cadence.sampledSeconds = timeSeconds;
  return true;
}
