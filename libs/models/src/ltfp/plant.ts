import { layoutOf, MAX_LOG_RATIO, type FeatureSchema } from '@forewarn/dataset';
import type { Batch } from '../batch.ts';
import { between } from '../random.ts';
import type { WindowTarget } from './loss.ts';

// Healthy services have short bursts of a few times their usual value, so a planted fault is
// larger and has lasted for most of the window.
const FACTOR = { least: 8, most: 100 };
const LASTED_SHARE = 2 / 3;
/** The series' usual spread, as a share of its usual value. */
const RELATIVE_SPREAD = { least: 0.03, most: 0.5 };

/**
 * Turns some healthy windows of a batch into faulty ones, by raising one series of one service, and
 * returns the new targets. A team's incidents cover few metrics and few services, and the next fault
 * may be in neither.
 */
export function plantFaults(
  batch: Batch,
  targets: WindowTarget[],
  features: FeatureSchema,
  share: number,
  random: () => number,
): WindowTarget[] {
  if (features.global) return targets;
  const { offsets, widths, inputsPerChannel } = layoutOf(features);
  const { samples, windowOffsets } = batch;
  const pick = (count: number): number => Math.floor(random() * count);

  return targets.map((target, b) => {
    if (target.faulty !== false || random() >= share) return target;
    const culprit = pick(windowOffsets[b + 1]! - windowOffsets[b]!);
    const candidates = features.channels.flatMap(({ modality, kind }, c) => {
      const [input, width] = [batch.inputs[modality], widths[modality]!];
      const node = windowOffsets[b]! + culprit;
      // More traffic is not a fault.
      if (!input?.present[node] || kind === 'workload') return [];
      const first = node * samples * width + offsets[c]!;
      const series = Array.from({ length: samples }, (_, t) =>
        input.values.subarray(first + t * width, first + t * width + inputsPerChannel),
      );
      return isPresent(series.at(-1)!) ? [series] : [];
    });
    const series = candidates[pick(candidates.length)];
    if (!series) return target;

    const [factor, spread] = [between(FACTOR, random), between(RELATIVE_SPREAD, random)];
    const fullFrom = Math.floor(samples * (1 - LASTED_SHARE)) - pick(samples);
    const rampSamples = 1 + pick(samples);
    const riseAt = (t: number): number =>
      (factor - 1) * Math.min(1, Math.max(0, 1 + (t - fullFrom) / rampSamples));
    raise(series, riseAt, spread, features);
    return { failing: null, faulty: true, culprit };
  });
}

const isPresent = (inputs: Float32Array): boolean => inputs.at(-1) === 1;

/** Rewrites one series' inputs, laid out as FeatureLayout says, as if it were higher by `riseAt` medians. */
function raise(
  series: Float32Array[],
  riseAt: (t: number) => number,
  spread: number,
  { differences }: FeatureSchema,
): void {
  const ratio = 1 + Number(differences);
  series.forEach((inputs, t) => {
    if (!isPresent(inputs)) return;
    const before = series[t - 1];
    inputs[0] = Math.asinh(Math.sinh(2 * inputs[0]!) + riseAt(t) / spread) / 2;
    if (differences) inputs[1] = before && isPresent(before) ? inputs[0] - before[0]! : 0;
    inputs[ratio] = Math.min(MAX_LOG_RATIO, Math.log(Math.exp(inputs[ratio]!) + riseAt(t)));
  });
}
