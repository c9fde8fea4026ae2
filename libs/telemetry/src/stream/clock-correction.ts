/** Two clocks this far apart, with the time that a request takes, still agree. */
export const CLOCK_TOLERANCE_SECONDS = 10;

/**
 * Whether a sender's clock ran ahead and has been put right: what it sent before is dated in the
 * future, and what it sends now is on time. The two would otherwise be mixed in the same steps.
 */
export const isClockCorrected = (
  latestSeconds: number | undefined,
  timeSeconds: number,
  receivedSeconds: number,
): boolean =>
  latestSeconds! > receivedSeconds + CLOCK_TOLERANCE_SECONDS &&
  Math.abs(timeSeconds - receivedSeconds) <= CLOCK_TOLERANCE_SECONDS;
