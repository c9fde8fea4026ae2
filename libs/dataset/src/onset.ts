import { DEFAULT_SCORING } from '@forewarn/contracts';
import { spreadOf } from '@forewarn/features';
import type { Recording, Series } from '@forewarn/telemetry';
import { bisectLeft, bisectRight, max, min, quantile } from 'd3-array';

/** A series has left its usual range beyond this many spreads. */
const DEPARTED = 4;
const MIN_REFERENCE_ROWS = 5;
/** An SLO alert needs about this long to fire, so the fault began at least this long before. */
const MIN_RUN_UP_SECONDS = 60;

export interface Onset {
  startSeconds: number;
  healthyUntilSeconds: number;
}

/**
 * Estimates when a fault began from the time it hit users: the earliest time from which one of the
 * service's series (any service's, if none is named) mostly stayed outside its usual range.
 */
export function estimateOnset(
  { times, series, stepSeconds }: Recording,
  failureSeconds: number,
  service: string | null,
  horizonSeconds: number,
): Onset {
  // The search reaches back three horizons, and leaves the first third of a short case as reference.
  const earliest = Math.max(
    failureSeconds - 3 * horizonSeconds,
    (2 * times[0]! + failureSeconds) / 3,
  );
  const searchFrom = bisectLeft(times, earliest);
  const referenceFrom = bisectLeft(times, earliest - 3 * horizonSeconds);
  const searchTo = bisectRight(times, failureSeconds);

  const { baseline } = DEFAULT_SCORING;
  const departure = ({ values }: Series): number | undefined => {
    const reference = values.subarray(referenceFrom, searchFrom).filter((v) => !Number.isNaN(v));
    if (reference.length < MIN_REFERENCE_ROWS) return undefined;
    const [low, middle, high] = [baseline.lowQuantile, 0.5, baseline.highQuantile].map((p) =>
      quantile(reference, p)!,
    ) as [number, number, number];
    const limit = DEPARTED * spreadOf(low, middle, high, 0, baseline);
    // Walking back, a departed row counts for the fault and a usual one against: the peak is the onset.
    let balance = 0;
    const balances = [...values.subarray(searchFrom, searchTo)]
      .toReversed()
      .map(
        (value) => (balance += Math.sign(Math.abs(value - middle) - limit - Number.MIN_VALUE) || 0),
      );
    const peak = max(balances) ?? 0;
    return peak >= 2 ? times[searchTo - 1 - balances.indexOf(peak)] : undefined;
  };
  const departed = min(
    series.filter((s) => service === null || s.service === service),
    departure,
  );

  const startSeconds = Math.min(
    departed ?? Infinity,
    failureSeconds - Math.max(MIN_RUN_UP_SECONDS, 2 * stepSeconds),
  );
  // A gradual fault begins before it shows, so as long again is not trusted to be healthy.
  const doubtSeconds = departed === undefined ? horizonSeconds : failureSeconds - startSeconds;
  return { startSeconds, healthyUntilSeconds: startSeconds - doubtSeconds };
}
