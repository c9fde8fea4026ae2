// One series' memory, and how far its newest sample is from each of its pasts.
import type { Pooled } from '@forewarn/contracts';
import type { Channel } from '@forewarn/telemetry';
import { admit, quantile, type Admitted } from '../baseline.ts';
import type { SeriesStatus } from '../series-status.ts';
import { emptyDays, noteDay, type Days } from './days.ts';
import { blockSecondsOf, noteDrift, type Scale } from './drift.ts';
import type { Episode } from './episodes.ts';
import type { Role } from './pools.ts';
import { logOf, rankAmongLast } from './sizes.ts';

/** The newest sample against the series' pasts. Sizes are negative for a fall. */
export interface Change {
  usual: number;
  floor: number;
  /** Of the usual range, on the side that the series is on, as a size. */
  spread: number;
  /** The mean change from one sample to the next, which unlike the spread a drift does not widen. */
  jitter: number;
  size: number;
  short: number;
  long: number;
  /** The value that has lasted a short while. */
  shortValue: number;
  /** The largest steady rise: its size, the values that it began at and has come to, and how long it has taken. */
  drift: number;
  driftFrom: number;
  driftTo: number;
  driftSeconds: number;
  /** Its rise a second, if that is regular enough to forecast by. */
  slope: number;
}

/** What is left of a change when all that explains it is taken away, in the direction that can hurt. */
export interface News {
  /** 1 for a rise, or -1. */
  direction: number;
  spread: number;
  size: number;
  short: number;
  long: number;
  strength: number;
  usual: number;
  sinceSeconds: number;
}

interface OpenEpisode extends Episode {
  /** Its size when it last grew, and how long ago that was. */
  grownSize: number;
  flatSeconds: number;
  /** How long the series has been back in its range. */
  calmSeconds: number;
  /** The most of it that load has accounted for. The load may become usual sooner than the series does. */
  common: number;
  /** Whether users were hurt while it lasted. */
  hasHurt: boolean;
}

export interface SeriesMemory extends SeriesStatus, Admitted {
  channel: Channel;
  role: Role;
  /** The last value as it came, and the requests that it is divided by if it counts errors. */
  value: number;
  divisor: number;
  /** Whether the errors of its service's metrics last came as a ratio. */
  isRatio: boolean;
  heardSeconds: number;
  /** The newest samples, oldest first. The last `waiting` of them are not yet part of the usual. */
  recent: number[];
  waiting: number;
  /** Over the long run: the samples admitted, the share that are zero, and the mean size of the rest. */
  samples: number;
  zeroShare: number;
  typical: number;
  /** The usual value before the last step that was accepted, its size, and when. Going back is no news. */
  former: { value: number; size: number; seconds: number } | null;
  episode: OpenEpisode | null;
  episodes: Episode[];
  /** The size of the last sample, if it alone was far out. */
  spike: number;
  /** The same for drifts, and the value that the last one fell back from. */
  climb: (Episode & { from: number; top: number; toppedSeconds: number }) | null;
  climbs: Episode[];
  fellFrom: number;
  days: Days;
  scales: (Scale | null)[];
  /** Whether `change` and `news` hold anything: not before the usual is known. */
  isKnown: boolean;
  change: Change;
  news: News;
}

export const emptySeries = (channel: Channel, role: Role): SeriesMemory => ({
  channel: { modality: channel.modality, kind: channel.kind },
  role,
  idle: 0,
  wasAbnormal: false,
  value: NaN,
  divisor: 1,
  isRatio: false,
  heardSeconds: NaN,
  recent: [],
  waiting: 0,
  admitted: [],
  sorted: [],
  samples: 0,
  zeroShare: 0,
  typical: NaN,
  former: null,
  episode: null,
  episodes: [],
  spike: 0,
  climb: null,
  climbs: [],
  fellFrom: NaN,
  days: emptyDays(),
  scales: [],
  isKnown: false,
  change: {
    usual: NaN,
    floor: NaN,
    spread: NaN,
    jitter: 0,
    size: NaN,
    short: NaN,
    long: NaN,
    shortValue: NaN,
    drift: NaN,
    driftFrom: NaN,
    driftTo: NaN,
    driftSeconds: NaN,
    slope: NaN,
  },
  news: {
    direction: 1,
    spread: NaN,
    size: NaN,
    short: NaN,
    long: NaN,
    strength: NaN,
    usual: NaN,
    sinceSeconds: NaN,
  },
});

/** The rule's durations as counts of samples that come `cadenceSeconds` apart. */
export interface Counts {
  cadenceSeconds: number;
  usual: number;
  lag: number;
  short: number;
  long: number;
}

const MAX_LASTING_SAMPLES = 128;

export function countsFor(cadenceSeconds: number, { usual, lasting }: Pooled): Counts {
  const count = (seconds: number, least: number, most: number = MAX_LASTING_SAMPLES): number =>
    Math.min(most, Math.max(least, Math.ceil(seconds / cadenceSeconds)));
  return {
    cadenceSeconds,
    usual: count(usual.seconds, usual.leastSamples, usual.mostSamples),
    lag: count(usual.lagSeconds, usual.lagSamples),
    short: count(lasting.shortSeconds, lasting.shortSamples),
    long: count(lasting.longSeconds, lasting.longSamples),
  };
}

const LONG_RUN_SAMPLES = 2000;
/** A series that has only ever been zero has no scale, and its first rise is taken to be this many floors. */
const FIRST_RISE_FLOORS = 3;

/** In a normal distribution, the deciles and the quartiles are so many standard deviations from the median. */
const DEVIATIONS = { decile: 1.28, quartile: 0.675 };
/** The decile knows bursts, but a fault that came while the memory was young moves it too. So it is held to this many times the quartiles' word. */
const MAX_TAIL_FACTOR = 2;

/** As a size, on one side of the median. */
function spreadOf(sorted: number[], isUp: boolean, middle: number, floor: number): number {
  const byDecile =
    Math.abs(logOf(quantile(sorted, isUp ? 0.9 : 0.1), floor) - middle) / DEVIATIONS.decile;
  const range = logOf(quantile(sorted, 0.75), floor) - logOf(quantile(sorted, 0.25), floor);
  const byQuartiles = range / 2 / DEVIATIONS.quartile;
  return (byQuartiles + Math.min(byDecile, MAX_TAIL_FACTOR * byQuartiles + byDecile / 4)) / 2;
}

/** A rarely called service fails only now and then, so errors have lasted by their mean, if they came more than once. */
function intermittent(recent: number[], count: number): number {
  let total = 0;
  for (let i = recent.length - count; i < recent.length; i++) total += recent[i]!;
  return Math.min(
    total / count,
    rankAmongLast(recent, count, Math.max(0, count - 1 - Math.ceil(count / 5))),
  );
}

/** Takes in a sample, and sets `series.change`. `sharedFloor` is what its peers or its requests add to the floor. */
export function measure(
  series: SeriesMemory,
  value: number,
  sharedFloor: number,
  timeSeconds: number,
  counts: Counts,
  rule: Pooled,
): void {
  const { recent, sorted, change } = series;
  recent.push(value);
  series.waiting++;
  while (recent.length > Math.max(counts.long, series.waiting)) recent.shift();
  const short = Math.min(counts.short, recent.length);
  const lowest = rankAmongLast(recent, short, 0);
  const highest = rankAmongLast(recent, short, short - 1);
  noteDay(series.days, timeSeconds, highest, lowest);
  noteDrift(series.scales, timeSeconds, value, counts.cadenceSeconds, rule.drift);
  series.isKnown = sorted.length >= rule.usual.minSamples;
  if (!series.isKnown) return;

  const usual = quantile(sorted, 0.5);
  if (value !== 0 && Number.isNaN(series.typical) && series.role !== 'errors')
    series.typical = Math.abs(value) / FIRST_RISE_FLOORS;
  const sparseFloor = series.role === 'errors' ? 0 : series.zeroShare * series.typical || 0;
  const floor = rule.floor.ownShare * Math.abs(usual) + sparseFloor + sharedFloor || 1;
  const middle = logOf(usual, floor);
  const long = Math.min(counts.long, recent.length);
  const longMiddle =
    series.role === 'errors' ? intermittent(recent, long) : rankAmongLast(recent, long, long >> 1);
  const isUp = lowest > usual || (highest >= usual && longMiddle >= usual);
  // What has stopped has not lasted.
  const longValue =
    series.role === 'errors'
      ? longMiddle
      : isUp
        ? Math.min(longMiddle, highest)
        : Math.max(longMiddle, lowest);
  change.usual = usual;
  change.floor = floor;
  change.spread =
    (spreadOf(sorted, isUp, middle, floor) + rule.usual.minSpread) *
    (1 + rule.usual.youngWidening / sorted.length);
  const size = logOf(value, floor) - middle;
  change.jitter += (Math.abs(size - change.size) - change.jitter) / sorted.length || 0;
  change.size = size;
  change.shortValue = isUp ? Math.max(lowest, usual) : Math.min(highest, usual);
  change.short = logOf(change.shortValue, floor) - middle;
  change.long =
    logOf(isUp ? Math.max(longValue, usual) : Math.min(longValue, usual), floor) - middle;
  measureDrift(series, Math.min(longMiddle, highest), rule.drift);
}

function measureDrift(
  { scales, change }: SeriesMemory,
  level: number,
  rule: Pooled['drift'],
): void {
  let rise = 0;
  let regularRise = 0;
  change.slope = change.driftSeconds = 0;
  for (let k = 0; k < scales.length; k++) {
    const scale = scales[k];
    if (!scale?.rise) continue;
    const own = Math.min(scale.rise, level - scale.means[0]!);
    if (own > rise) {
      rise = own;
      change.driftSeconds = scale.means.length * blockSecondsOf(k, rule);
    }
    if (scale.slope && own > regularRise) {
      regularRise = own;
      change.slope = scale.slope;
    }
  }
  change.driftFrom = level - rise;
  change.driftTo = level;
  change.drift = rise && logOf(level, change.floor) - logOf(level - rise, change.floor);
}

/** Lets the samples that have waited long enough become usual, or drops them if `isHeld`. */
export function learn(series: SeriesMemory, isHeld: boolean, counts: Counts, rule: Pooled): void {
  const { recent, sorted } = series;
  // A young memory needs samples more than it needs distance, so the lag grows with it.
  while (
    series.waiting > Math.max(0, Math.min(counts.lag, sorted.length - rule.usual.minSamples))
  ) {
    const value = recent[recent.length - series.waiting--]!;
    if (isHeld && sorted.length >= rule.usual.settledSamples) continue;
    admit(series, value, counts.usual);
    const weight = 1 / Math.min(LONG_RUN_SAMPLES, ++series.samples);
    series.zeroShare += weight * (Number(value === 0) - series.zeroShare);
    if (value === 0) continue;
    const before = series.typical || Math.abs(value);
    series.typical = before + (weight / (1 - series.zeroShare)) * (Math.abs(value) - before);
  }
}

/** Makes the level of the newest samples the usual one. */
export function acceptLevel(series: SeriesMemory, timeSeconds: number): void {
  const { recent, sorted } = series;
  const { usual, floor } = series.change;
  const level = rankAmongLast(recent, recent.length, recent.length >> 1);
  const size = logOf(level, floor) - logOf(usual, floor);
  // The old samples are moved there, since they know the spread better than a few new ones.
  const moved = (value: number): number => level + (value - usual) * Math.exp(size);
  series.admitted = series.admitted.map(moved);
  series.sorted = sorted.map(moved);
  series.former = { value: usual, size, seconds: timeSeconds };
  series.episode = null;
}
