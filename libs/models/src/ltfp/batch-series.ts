// One series of a batch, for the augmentations that rewrite it in place.
import type { Pooled } from '@forewarn/contracts';
import {
  layoutOf,
  POOL_INPUT,
  strengthOf,
  writeSizes,
  toLevel,
  toLogRatio,
  toSpreads,
  type FeatureSchema,
  type FeatureSetting,
} from '@forewarn/features';
import type { KindGroup } from '@forewarn/telemetry';
import type { WindowBatch } from '../batch.ts';

export interface BatchSeries {
  kind: string;
  group: KindGroup;
  /** Its inputs at each sample, laid out as FeatureLayout says. */
  samples: Float32Array[];
}

const isPresent = (inputs: Float32Array): boolean => inputs.at(-1) === 1;

/** The series of one node that have a newest sample. */
export function seriesOf(batch: WindowBatch, node: number, features: FeatureSchema): BatchSeries[] {
  const { channels, offsets, widths, inputsPerChannel } = layoutOf(features);
  return channels.flatMap(({ modality, kind, group }, c) => {
    const [input, width] = [batch.inputs[modality], widths[modality]!];
    if (!input?.present[node]) return [];
    const first = node * batch.samples * width + offsets[c]!;
    const samples = Array.from({ length: batch.samples }, (_, t) =>
      input.values.subarray(first + t * width, first + t * width + inputsPerChannel),
    );
    return isPresent(samples.at(-1)!) ? [{ kind, group, samples }] : [];
  });
}

/**
 * Rewrites a series as if it were higher by `riseAt` medians, which is told each sample's own ratio
 * to the median. `spread` is the series' usual one, as a share of the median.
 */
export function raise(
  { samples }: BatchSeries,
  riseAt: (t: number, ratio: number) => number,
  spread: number,
  { features: { differences, pooled }, scoring }: FeatureSetting,
): void {
  if (pooled) return raisePool(samples, riseAt, spread, pooled);
  const logRatio = 1 + Number(differences);
  samples.forEach((inputs, t) => {
    if (!isPresent(inputs)) return;
    const before = samples[t - 1];
    const ratio = Math.exp(inputs[logRatio]!);
    const rise = riseAt(t, ratio);
    inputs[0] = toLevel(toSpreads(inputs[0]!, scoring.inputs) + rise / spread, scoring.inputs);
    if (differences) inputs[1] = before && isPresent(before) ? inputs[0] - before[0]! : 0;
    inputs[logRatio] = toLogRatio(ratio + rise, scoring.inputs);
  });
}

function raisePool(
  samples: Float32Array[],
  riseAt: (t: number, ratio: number) => number,
  spread: number,
  { rules, lasting }: Pooled,
): void {
  samples.forEach((inputs, t) => {
    if (!isPresent(inputs)) return;
    const raised = (input: number, back: number): number => {
      const ratio = Math.exp(inputs[input]!);
      return Math.log(ratio + riseAt(t - back, ratio));
    };
    const short = Math.max(0, raised(POOL_INPUT.short, lasting.shortSamples - 1));
    const long = Math.max(0, raised(POOL_INPUT.long, lasting.longSamples - 2));
    const strength = strengthOf((short + long) / 2, spread, rules);
    writeSizes(inputs, 0, { size: raised(POOL_INPUT.size, 0), short, long, strength, spread });
  });
}
