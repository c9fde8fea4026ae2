import type { FeatureSetting } from '@forewarn/features';
import type { WindowBatch } from '../batch.ts';
import { between } from '../random.ts';
import { raise, seriesOf } from './batch-series.ts';
import type { WindowTarget } from './loss.ts';

// Healthy services have short bursts of a few times their usual value, so a planted fault is
// larger and has lasted for most of the window.
const FACTOR = { least: 8, most: 100 };
const LASTED_SHARE = 2 / 3;
const POOLED_LASTED_SAMPLES = 5;
/** The series' usual spread, as a share of its usual value. */
const RELATIVE_SPREAD = { least: 0.03, most: 0.5 };

/**
 * Turns some healthy windows of a batch into faulty ones, by raising one series of one service, and
 * returns the new targets. A team's incidents cover few metrics and few services, and the next fault
 * may be in neither.
 */
export function plantFaults(
  batch: WindowBatch,
  targets: WindowTarget[],
  setting: FeatureSetting,
  share: number,
  random: () => number,
): WindowTarget[] {
  const { features } = setting;
  if (features.global) return targets;
  const { samples, windowOffsets } = batch;
  const pick = (count: number): number => Math.floor(random() * count);

  return targets.map((target, b) => {
    if (target.faulty !== false || random() >= share) return target;
    const culprit = pick(windowOffsets[b + 1]! - windowOffsets[b]!);
    // More traffic is not a fault.
    const candidates = seriesOf(batch, windowOffsets[b]! + culprit, features).filter(
      (series) => series.group !== 'traffic',
    );
    const series = candidates[pick(candidates.length)];
    if (!series) return target;

    const [factor, spread] = [between(FACTOR, random), between(RELATIVE_SPREAD, random)];
    // A pooled model's window is only the end of what its inputs sum up.
    const lasted = features.pooled ? POOLED_LASTED_SAMPLES : samples * LASTED_SHARE;
    const fullFrom = Math.floor(samples - lasted) - pick(samples);
    const rampSamples = 1 + pick(samples);
    const riseAt = (t: number): number =>
      (factor - 1) * Math.min(1, Math.max(0, 1 + (t - fullFrom) / rampSamples));
    raise(series, riseAt, spread, setting);
    return { failing: null, faulty: true, culprit };
  });
}
