// The series that are rising steadily toward something that could be a limit.
import { isHarm } from './pools.ts';
import type { SeriesMemory } from './series.ts';
import type { ServiceMemory } from './service.ts';

export interface Heading {
  kind: string;
  /** Errors are a share of the requests here. */
  value: number;
  /** Its rise a second, and how far it has risen so. */
  slope: number;
  risen: number;
  /** A service that uses all its CPU is slowed, and goes on. */
  isFatal: boolean;
  /** From a `<kind>-limit` series. Absent for an entry service's latency and errors, whose limit is the SLO. */
  limit?: number;
}

/** A heap that is collected under its limit climbs for ever, and never gets there. */
const NEAR_LIMIT_SHARE = 0.96;
const BEYOND_TOP_FACTOR = 1.05;
/** Anything but memory often rises for a few minutes on end. */
const NOISY_RISE_SECONDS = 600;

export function forecastOf(
  { channel: { kind }, role, change, usual, former, fellFrom }: SeriesMemory,
  { limits }: ServiceMemory,
  isEntry: boolean,
): Heading | undefined {
  const { slope, driftTo: value, slopeRise: risen, driftSeconds } = change;
  if (role !== 'memory' && driftSeconds < NOISY_RISE_SECONDS) return undefined;
  // It is only coming back, as after a restart.
  if (
    value < usual.value ||
    (former &&
      former.size < 0 &&
      value < former.value &&
      former.value < NEAR_LIMIT_SHARE * limits.get(kind)!)
  )
    return undefined;
  const limit = limits.get(kind);
  if (limit === undefined && !(isEntry && isHarm(role))) return undefined;
  const hasComeDown = role === 'memory' && fellFrom < NEAR_LIMIT_SHARE * (limit ?? Infinity);
  if (hasComeDown && value < BEYOND_TOP_FACTOR * fellFrom) return undefined;
  return { kind, value, slope, risen, isFatal: role !== 'load', limit };
}
