// The series that are rising steadily toward something that could be a limit.
import { isHarm } from './pools.ts';
import type { SeriesMemory } from './series.ts';
import type { ServiceMemory } from './service.ts';

export interface Heading {
  kind: string;
  /** Errors are a share of the requests here. */
  value: number;
  /** Its rise a second, and for how long it has been rising. */
  slope: number;
  risenSeconds: number;
  /** From a `<kind>-limit` series. Absent for an entry service's latency and errors, whose limit is the SLO. */
  limit?: number;
}

/** A heap that is collected well under its limit climbs for ever, and never gets there. */
const NEAR_LIMIT_SHARE = 0.9;
const BEYOND_TOP_FACTOR = 1.05;

export function forecastOf(
  { channel: { kind }, role, change, fellFrom }: SeriesMemory,
  { limits }: ServiceMemory,
  isEntry: boolean,
): Heading | undefined {
  const { slope, driftTo: value, driftSeconds: risenSeconds } = change;
  const limit = limits.get(kind);
  if (limit === undefined && !(isEntry && isHarm(role))) return undefined;
  if (value < BEYOND_TOP_FACTOR * fellFrom && fellFrom < NEAR_LIMIT_SHARE * (limit ?? Infinity))
    return undefined;
  return { kind, value, slope, risenSeconds, limit };
}
