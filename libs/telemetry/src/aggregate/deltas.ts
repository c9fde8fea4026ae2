// A delta point counts what happened since its sender's last export, and is not sent if nothing did.
// Its start time alone does not give that interval: the JavaScript SDK starts it at its first event.
import { bisectRight, median, quantile } from 'd3-array';
import { LATE } from '../grid.ts';
import { exportBefore, SAME_EXPORT_SECONDS, type Samples } from './samples.ts';

/** A sender that has only deltas is silent when idle. For this long, that counts as zero. */
export const IDLE_SECONDS = 900;
/** A longer pause between exports is idleness, unless the points say that they cover it. */
const MAX_INTERVAL_SECONDS = 150;

/** What is known of the OTLP resource that sends a series. */
export interface Writer {
  /** The times of all its points, ascending. */
  exports: ArrayLike<number>;
  /** Whether it has a series that is sent in every export, so that its silence is not idleness. */
  alwaysSends: boolean;
}

export const NO_WRITER: Writer = { exports: [], alwaysSends: true };

const pauseBefore = (exports: Writer['exports'], timeSeconds: number): number =>
  timeSeconds - exportBefore(exports, timeSeconds);

/** The shorter of the last two pauses, since either may have had idle intervals in it. Zero if unknown. */
function intervalAt(exports: Writer['exports'], timeSeconds: number): number {
  const last = pauseBefore(exports, timeSeconds);
  const shorter = Math.min(last, pauseBefore(exports, timeSeconds - last) || last);
  return shorter <= MAX_INTERVAL_SECONDS ? shorter : 0;
}

/** How often a series would come if it were never idle. */
export function usualInterval({ times, starts }: Samples, { exports }: Writer): number | undefined {
  const declared = median(times, (time, i) => time - starts![i]!) ?? 0;
  const seen = quantile(times, 0.1, (time) => intervalAt(exports, time) || undefined) ?? 0;
  return Math.max(declared, seen) || undefined;
}

/** Counts per second in the step up to each time of `grid`, or since the export before if that is longer. */
export function deltaRates(
  { times, values, starts }: Samples,
  { exports, alwaysSends }: Writer,
  grid: Float64Array,
  stepSeconds: number,
): Float64Array {
  const exportBy = (time: number): number => exports[bisectRight(exports, time) - 1] ?? NaN;
  const sentBy = (time: number): number => bisectRight(times, time + SAME_EXPORT_SECONDS);

  return grid.map((toSeconds) => {
    const fromSeconds = toSeconds - stepSeconds;
    const heardSeconds = exportBy(toSeconds);
    const last = sentBy(heardSeconds) - 1;
    if (Number.isNaN(heardSeconds) || last < 0) return NaN;
    const declaredSeconds = times[last]! - starts![last]! || 0;
    const lengthSeconds = Math.max(
      declaredSeconds,
      intervalAt(exports, heardSeconds) || stepSeconds,
    );
    // Until its own next point is due, other exports say nothing of it.
    const isCovered = heardSeconds - times[last]! < 0.9 * lengthSeconds;
    let endSeconds = isCovered ? times[last]! : heardSeconds;

    // After a run of exports, the next may only be late.
    const isRegular = pauseBefore(exports, heardSeconds) < LATE * lengthSeconds;
    if (toSeconds - heardSeconds >= (isRegular ? LATE : 1) * lengthSeconds) {
      const isIdle = !alwaysSends && toSeconds - heardSeconds <= IDLE_SECONDS;
      if (heardSeconds <= fromSeconds) return isIdle ? 0 : NaN;
      if (isIdle) endSeconds = toSeconds;
    }
    const earlier = exportBy(fromSeconds);
    const isUnbroken = fromSeconds - earlier < LATE * lengthSeconds && isRegular;
    const startSeconds = Math.min(endSeconds - lengthSeconds, isUnbroken ? earlier : fromSeconds);
    let count = 0;
    for (let i = sentBy(startSeconds); i <= last; i++) count += values[i]!;
    return count / (endSeconds - startSeconds);
  });
}
