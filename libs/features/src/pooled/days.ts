// The range that a series kept in each half hour of the last week, which knows daily and weekly
// cycles and nightly jobs.
import { rankAmongLast } from './sizes.ts';

const SLOT_SECONDS = 1800;
const SLOTS_PER_DAY = 48;
const DAYS = 7;
const SLOTS = DAYS * SLOTS_PER_DAY + 2;

export interface Days {
  /** The half hour that is being filled, counted from 1970, and its range so far. */
  slot: number;
  low: number;
  high: number;
  /** [SLOTS, 2], a ring of the earlier ones. NaN where there was no sample. */
  ranges: Float32Array | null;
}

export const emptyDays = (): Days => ({ slot: NaN, low: Infinity, high: -Infinity, ranges: null });

const placeOf = (slot: number): number => 2 * (((slot % SLOTS) + SLOTS) % SLOTS);

/** Takes in that the series has stayed at least as low as `low`, and as high as `high`, for a short while. */
export function noteDay(days: Days, timeSeconds: number, low: number, high: number): void {
  const slot = Math.floor(timeSeconds / SLOT_SECONDS);
  if (slot > days.slot) {
    const ranges = (days.ranges ??= new Float32Array(2 * SLOTS).fill(NaN));
    ranges.set([days.low, days.high], placeOf(days.slot));
    for (let skipped = Math.max(days.slot + 1, slot - SLOTS); skipped <= slot; skipped++)
      ranges.fill(NaN, placeOf(skipped), placeOf(skipped) + 2);
    days.low = Infinity;
    days.high = -Infinity;
  }
  days.slot = slot;
  days.low = Math.min(days.low, low);
  days.high = Math.max(days.high, high);
}

/**
 * How far the series went in `direction`, 1 or -1, in the hour around this time on most earlier days
 * or a week ago. NaN with too few days. If `isWary`, a single day, which may have had a fault, decides nothing.
 */
export function furthestOnDays(
  { ranges }: Days,
  timeSeconds: number,
  direction: number,
  isWary: boolean,
): number {
  if (!ranges) return NaN;
  const first = Math.floor(timeSeconds / SLOT_SECONDS - 0.5);
  const side = direction > 0 ? 1 : 0;
  const reached: number[] = [];
  let furthest = NaN;
  for (let day = 1; day <= DAYS; day++) {
    const one = direction * ranges[placeOf(first - day * SLOTS_PER_DAY) + side]!;
    const other = direction * ranges[placeOf(first + 1 - day * SLOTS_PER_DAY) + side]!;
    furthest = one > other || Number.isNaN(other) ? one : other;
    if (!Number.isNaN(furthest)) reached.push(furthest);
  }
  const { length } = reached;
  if (length < (isWary ? 2 : 1)) return NaN;
  const most = rankAmongLast(reached, length, (isWary ? length - 1 : length) >> 1);
  return direction * (!isWary && furthest > most ? furthest : most);
}
