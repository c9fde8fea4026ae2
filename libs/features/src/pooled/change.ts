// How far a series' newest samples are from its usual value, and how far it has drifted.
import type { Pooled } from '@forewarn/contracts';
import type { Counts } from './counts.ts';
import { noteDay } from './days.ts';
import { blockSecondsOf, noteDrift } from './drift.ts';
import { isHarm } from './pools.ts';
import type { SeriesMemory } from './series.ts';
import { logOf, rankAmongLast } from './sizes.ts';

/** The last quarter of a rise holds at least this share of it. */
const STILL_RISING_SHARE = 0.08;
/** And it never falls under this share of it. */
const KEPT_SHARE = 0.1;

/** A rarely called service fails only now and then, so errors have lasted by their mean, if they came more than once, and among the `newest`. */
function intermittent(recent: number[], count: number, newest: number): number {
  let total = 0;
  for (let i = recent.length - count; i < recent.length; i++) total += recent[i]!;
  newest = Math.min(newest, count);
  return Math.min(
    total / count,
    rankAmongLast(recent, newest, newest - 1),
    rankAmongLast(recent, count, Math.max(0, count - 1 - Math.ceil(count / 5))),
  );
}

function measureDrift(
  { scales, change, usual, role }: SeriesMemory,
  level: number,
  rule: Pooled['drift'],
): void {
  let rise = 0;
  change.slope = change.driftSeconds = change.slopeRise = 0;
  for (let k = 0; k < scales.length; k++) {
    const scale = scales[k];
    if (!scale?.rise) continue;
    // A use of resources that has levelled off is a step, however slowly it came.
    const finer = scales[k - 2]?.means;
    if (!isHarm(role) && finer && finer.at(-1)! - finer[0]! < STILL_RISING_SHARE * scale.rise)
      continue;
    // Latency or errors that have just been back down are swinging, and the blocks only beat against that.
    const keptLevel = scale.means.at(-1)! - (1 - KEPT_SHARE) * scale.rise;
    if (isHarm(role) && finer?.some((mean) => mean < keptLevel)) continue;
    const own = Math.min(scale.rise, level - scale.means[0]!);
    if (own > rise) {
      rise = own;
      change.driftSeconds = scale.means.length * blockSecondsOf(k, rule);
    }
    if (scale.slope && own > change.slopeRise) {
      change.slopeRise = own;
      change.slope = scale.slope;
    }
  }
  change.driftFrom = level - rise;
  change.driftTo = level;
  change.drift = rise && logOf(level, usual.floor) - logOf(level - rise, usual.floor);
}

/** Takes in the series' new sample and, if its usual value is known, sets `series.change`. */
export function measure(
  series: SeriesMemory,
  timeSeconds: number,
  counts: Counts,
  rule: Pooled,
): void {
  const { recent, change, role } = series;
  const value = series.value / series.divisor;
  recent.push(value);
  series.waiting++;
  while (recent.length > Math.max(counts.long, series.waiting)) recent.shift();
  let [lowest, highest] = [value, value];
  for (let i = Math.max(0, recent.length - counts.short); i < recent.length; i++) {
    lowest = Math.min(lowest, recent[i]!);
    highest = Math.max(highest, recent[i]!);
  }
  noteDay(series.days, timeSeconds, highest, lowest);
  // The first minutes may be a start-up, and all that follows would be a climb from there.
  if (!isHarm(role) || series.samples * counts.cadenceSeconds >= rule.usual.settledSeconds)
    noteDrift(
      series.scales,
      timeSeconds,
      value,
      Math.max(2 * counts.cadenceSeconds, role === 'memory' ? 0 : rule.drift.noisyBlockSeconds),
      rule.drift,
    );
  if (!series.isKnown) return;

  const { value: usual, floor, middle, above, below } = series.usual;
  const long = Math.min(counts.long, recent.length);
  const longMiddle =
    role === 'errors'
      ? intermittent(recent, long, counts.short + 1)
      : rankAmongLast(recent, long, long >> 1);
  const isUp = lowest > usual || (highest >= usual && longMiddle >= usual);
  // What has stopped has not lasted.
  const longValue = isUp
    ? Math.max(usual, role === 'errors' ? longMiddle : Math.min(longMiddle, highest))
    : Math.min(usual, Math.max(longMiddle, lowest));
  const shortValue = isUp ? Math.max(lowest, usual) : Math.min(highest, usual);
  const size = value === usual ? 0 : logOf(value, floor) - middle;
  change.spread = isUp ? above : below;
  change.jitter += (Math.abs(size - change.size) - change.jitter) / series.sorted.length || 0;
  change.size = size;
  change.shortValue = shortValue;
  change.short = shortValue === usual ? 0 : logOf(shortValue, floor) - middle;
  change.long = longValue === usual ? 0 : logOf(longValue, floor) - middle;
  measureDrift(series, Math.min(longMiddle, highest), rule.drift);
}
