import type { Pooled } from '@forewarn/contracts';

/** The rule's durations as counts of samples that come `cadenceSeconds` apart. */
export interface Counts {
  cadenceSeconds: number;
  usual: number;
  settled: number;
  lag: number;
  short: number;
  long: number;
}

const MAX_LASTING_SAMPLES = 128;

export function countsFor(
  cadenceSeconds: number,
  isOneEnough: boolean,
  { usual, lasting }: Pooled,
): Counts {
  const count = (seconds: number, least: number, most: number = MAX_LASTING_SAMPLES): number =>
    Math.min(most, Math.max(least, Math.ceil(seconds / cadenceSeconds)));
  return {
    cadenceSeconds,
    usual: count(usual.seconds, usual.leastSamples, usual.mostSamples),
    settled: count(usual.settledSeconds, usual.settledSamples),
    lag: count(usual.lagSeconds, usual.lagSamples),
    short: isOneEnough ? 1 : count(lasting.shortSeconds, lasting.shortSamples),
    long: count(lasting.longSeconds, lasting.longSamples),
  };
}
