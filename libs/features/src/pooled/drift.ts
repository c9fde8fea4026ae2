// A steady rise, sought in the last few block means at each of many scales, from minutes to days.
import type { Pooled } from '@forewarn/contracts';
import { rankAmongLast } from './sizes.ts';

const KEPT_BLOCKS = 8;
const FEWEST_BLOCKS = 5;
/** Whether it still rises, and how fast, is read from this many of the newest changes. */
const NEWEST_CHANGES = 3;
const SLOWED_SHARE = 0.6;

export interface Scale {
  /** The block that is being filled, counted from 1970. */
  block: number;
  total: number;
  samples: number;
  /** The means of the blocks before it, oldest first. */
  means: number[];
  /** How much of their rise is steady, in the series' own unit. */
  rise: number;
  /** The rise a second of late, if nearly every block rose, and otherwise 0. */
  slope: number;
}

export const emptyScale = (block: number): Scale => ({
  block,
  total: 0,
  samples: 0,
  means: [],
  rise: 0,
  slope: 0,
});

export const blockSecondsOf = (k: number, rule: Pooled['drift']): number =>
  rule.blockSeconds * 2 ** k;

const changes: number[] = [];

function measure(scale: Scale, blockSeconds: number, rule: Pooled['drift']): void {
  const { means } = scale;
  scale.rise = scale.slope = 0;
  if (means.length < FEWEST_BLOCKS || means.at(-1)! <= means[0]!) return;
  const count = means.length - 1;
  changes.length = count;
  let falls = 0;
  for (let i = 0; i < count; i++) if ((changes[i] = means[i + 1]! - means[i]!) <= 0) falls++;
  const newest = rankAmongLast(changes, NEWEST_CHANGES, NEWEST_CHANGES >> 1);
  const steady = Math.min(rankAmongLast(changes, count, (count - 1) >> 1), 2 * newest);
  if (steady <= 0 || falls > count / 3) return;
  scale.rise = rule.steadyFactor * Math.min(count * steady, means.at(-1)! - means[0]!);
  // What is warming up slows down, and a leak does not.
  const isSlowing = newest < SLOWED_SHARE * rankAmongLast(changes, count, count - 2);
  if (!isSlowing && falls <= Math.floor(count / (KEPT_BLOCKS - 1)))
    scale.slope = newest / blockSeconds;
}

/** Adds a sample. Scales with blocks shorter than `finestSeconds` are left out. */
export function noteDrift(
  scales: (Scale | null)[],
  timeSeconds: number,
  value: number,
  finestSeconds: number,
  rule: Pooled['drift'],
): void {
  let total = value;
  let samples = 1;
  let atSeconds = timeSeconds;
  // A block that ends is handed on whole to the next scale, so most samples touch only one.
  for (let k = 0, seconds = rule.blockSeconds; k < rule.scales; k++, seconds *= 2) {
    if (seconds < finestSeconds) {
      scales[k] = null;
      continue;
    }
    const block = Math.floor(atSeconds / seconds);
    const scale = (scales[k] ??= emptyScale(block));
    if (scale.block === block) {
      scale.total += total;
      scale.samples += samples;
      return;
    }
    const { total: endedTotal, samples: endedSamples, block: ended } = scale;
    if (scale.means.push(endedTotal / endedSamples) > KEPT_BLOCKS) scale.means.shift();
    measure(scale, seconds, rule);
    scale.block = block;
    scale.total = total;
    scale.samples = samples;
    total = endedTotal;
    samples = endedSamples;
    atSeconds = ended * seconds;
  }
}
