// Planted shifts keep a network from copying its input: it sees the shifted series, and must give
// back the recorded one. What healthy telemetry does by itself, it learns to leave in place.
import { toLevel, toLogRatio, toSpreads, type FeatureSetting } from '@forewarn/features';
import { groupOf } from '@forewarn/telemetry';
import { between } from '../random.ts';
import { INPUTS, LEVEL, LOG_RATIO, PRESENT, type Deviations } from './deviations.ts';

/** How far a series is shifted, in its usual spreads. */
const SPREADS = { least: 3, most: 300 };
/** A series' usual spread, as a share of its usual value. */
const RELATIVE_SPREAD = { least: 0.02, most: 0.4 };
/** Of resources and unknown kinds. Less latency or fewer errors is no fault. */
const FALLING_SHARE = 0.1;
/** The chance that a series moves with the one that was picked. Latencies mostly move together. */
const TOGETHER = { latencies: 0.7, others: 0.25 };

/** The share of windows whose whole load swings, and by what factor. */
const SWING = { share: 0.15, least: 0.6, most: 2.5 };

/** It lasts to the end of the window. */
interface Shift {
  node: number;
  channel: number;
  /** The first sample that it touches, which may be before the window. */
  from: number;
  rampSamples: number;
  spreads: number;
  relativeSpread: number;
}

export interface Planting {
  /** The share of the nodes that get a fault. */
  share: number;
  /** A fault began at most this many samples ago. */
  maxAge: number;
  random(): number;
}

const timingOf = (
  samples: number,
  { maxAge, random }: Planting,
): Pick<Shift, 'from' | 'rampSamples'> => ({
  from: samples - 1 - Math.floor(maxAge * random()),
  rampSamples: 1 + Math.floor(maxAge * random() * random()),
});

/** Shifts one or more series of some of the nodes, in place, and returns those nodes. */
export function plantShifts(
  batch: Deviations,
  setting: FeatureSetting,
  planting: Planting,
): Set<number> {
  const { share, random } = planting;
  const { nodes, samples, channels, values } = batch;
  const groups = setting.features.channels.map(groupOf);
  // More traffic is not a fault.
  const faultable = [...groups.keys()].filter((c) => groups[c] !== 'traffic');

  const planted = new Set<number>();
  for (let node = 0; node < nodes; node++) {
    if (random() >= share) continue;
    const newest = ((node + 1) * samples - 1) * channels;
    const candidates = faultable.filter((c) => values[(newest + c) * INPUTS + PRESENT]);
    const first = candidates[Math.floor(random() * candidates.length)];
    if (first === undefined) continue;
    planted.add(node);
    const timing = timingOf(samples, planting);
    for (const channel of candidates) {
      const alike = groups[channel] === 'latency' && groups[first] === 'latency';
      if (channel !== first && random() >= TOGETHER[alike ? 'latencies' : 'others']) continue;
      const [size, relativeSpread] = [between(SPREADS, random), between(RELATIVE_SPREAD, random)];
      const falls = ['saturation', 'other'].includes(groups[channel]!) && random() < FALLING_SHARE;
      // Nothing falls below zero.
      const spreads = falls ? -Math.min(size, 1 / relativeSpread) : size;
      applyShift(batch, setting, { node, channel, ...timing, spreads, relativeSpread });
    }
  }
  return planted;
}

/**
 * Changes the load of some whole windows, in place, as a harmless surge or lull would: traffic by
 * one factor, and resources and latency by up to that. An hour of telemetry may hold no such thing.
 */
export function swingLoad(batch: Deviations, setting: FeatureSetting, planting: Planting): void {
  const { random } = planting;
  const groups = setting.features.channels.map(groupOf);
  // With no measure of traffic, nothing would tell a swing from a fault.
  if (!groups.includes('traffic')) return;
  const { windowOffsets, samples } = batch;
  for (let b = 0; b + 1 < windowOffsets.length; b++) {
    if (random() >= SWING.share) continue;
    const [factor, timing] = [between(SWING, random), timingOf(samples, planting)];
    for (let node = windowOffsets[b]!; node < windowOffsets[b + 1]!; node++)
      groups.forEach((group, channel) => {
        if (group === 'errors') return;
        const relativeSpread = between(RELATIVE_SPREAD, random);
        const spreads = (factor ** (group === 'traffic' ? 1 : random()) - 1) / relativeSpread;
        applyShift(batch, setting, { node, channel, ...timing, spreads, relativeSpread });
      });
  }
}

/** Rewrites the inputs as the feature fold would have written them. Missing samples stay missing. */
function applyShift(
  { samples, channels, values }: Deviations,
  { features, scoring: { inputs } }: FeatureSetting,
  { node, channel, from, rampSamples, spreads, relativeSpread }: Shift,
): void {
  for (let t = Math.max(0, from); t < samples; t++) {
    const at = ((node * samples + t) * channels + channel) * INPUTS;
    if (!values[at + PRESENT]) continue;
    const by = spreads * Math.min(1, (t - from + 1) / rampSamples);
    if (features.global) {
      // These z-scores are not compressed, so the shift is, or the largest would drown the rest.
      values[at + LEVEL]! += Math.asinh(by);
      continue;
    }
    const ratio = Math.max(0, Math.exp(values[at + LOG_RATIO]!) + by * relativeSpread);
    values[at + LEVEL] = toLevel(toSpreads(values[at + LEVEL]!, inputs) + by, inputs);
    values[at + LOG_RATIO] = toLogRatio(ratio, inputs);
  }
}

/** The same for every config, so that models and trials can be compared by how they find it. */
export const standardPlanting = (random: () => number): Planting => ({
  share: 0.1,
  maxAge: 15,
  random,
});
