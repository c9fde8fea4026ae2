import type { Row } from '@forewarn/store';
import { secondsOf } from '../steps.ts';

/** A case holds this much of the time before its incident, and retention spares it. */
export const LEAD_IN_SECONDS = 3600;
/** A fault with no known start may have begun this long before its first sign. */
export const RUN_UP_SECONDS = 600;

/** From the first that is known of it to its recovery, as labelled or else as its alarm saw it. */
export function spanOf(row: Row.Incident): { fromSeconds: number; toSeconds: number } {
  const signs = row.start ? [row.start] : [row.raisedAt, row.failure].filter((t) => t !== null);
  const fromSeconds = Math.min(...signs.map(secondsOf));
  const end = row.end ?? row.resolvedAt;
  const lastSign = row.failure ? secondsOf(row.failure) : fromSeconds;
  return { fromSeconds, toSeconds: end ? Math.max(secondsOf(end), lastSign) : Infinity };
}
