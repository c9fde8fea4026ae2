// How often a service's metrics, logs or traces are really sampled. A grid that is finer repeats each
// sample, and a single spike would then look as if it had lasted.
import type { Pooled } from '@forewarn/contracts';
import { LATE } from '@forewarn/telemetry';

export interface Cadence {
  seconds: number;
  /** When a value last changed, and how long before that the one before did: NaN until the first change. */
  changedSeconds: number;
  gapSeconds: number;
  sampledSeconds: number;
}

export const initialCadence = (timeSeconds: number, stepSeconds: number): Cadence => ({
  seconds: stepSeconds,
  changedSeconds: timeSeconds,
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
  const gapSeconds = timeSeconds - cadence.changedSeconds;
  if (hasChanged && gapSeconds > 0) {
    const isFirst = Number.isNaN(cadence.gapSeconds);
    const isRegular = gapSeconds === cadence.gapSeconds && gapSeconds <= rule.maxSeconds;
    // The first sample may have been on its last repeats, so the first gap says only that there are some.
    if (isFirst && gapSeconds > stepSeconds && gapSeconds <= LATE * rule.assumedSeconds)
      cadence.seconds = Math.max(stepSeconds, rule.assumedSeconds);
    else if (gapSeconds < cadence.seconds || isRegular) cadence.seconds = gapSeconds;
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
