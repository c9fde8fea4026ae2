import { layoutOf, type FeatureSchema } from '@forewarn/features';
import type { WindowBatch } from '../batch.ts';

/** Hides whole channels from some windows, so that which metrics exist cannot give an answer away. */
export function dropChannels(
  batch: WindowBatch,
  features: FeatureSchema,
  rate: number,
  random: () => number,
): void {
  const { channels, offsets, widths, inputsPerChannel } = layoutOf(features);
  for (let b = 0; b + 1 < batch.windowOffsets.length; b++)
    channels.forEach(({ modality }, c) => {
      const values = batch.inputs[modality]?.values;
      if (random() >= rate || !values) return;
      const width = widths[modality]!;
      const end = batch.windowOffsets[b + 1]! * batch.samples * width;
      for (
        let at = batch.windowOffsets[b]! * batch.samples * width + offsets[c]!;
        at < end;
        at += width
      )
        for (let i = 0; i < inputsPerChannel; i++) values[at + i] = 0;
    });
}

/** Leaves some windows with one modality, or without one, as scoring will when a source is missing. */
export function dropModalities(batch: WindowBatch, rate: number, random: () => number): void {
  const flags = Object.values(batch.inputs).map((input) => input.present);
  if (flags.length < 2) return;
  for (let b = 0; b + 1 < batch.windowOffsets.length; b++) {
    const draw = random();
    const chosen = flags[Math.floor(random() * flags.length)]!;
    const dropped = flags.filter((present) =>
      draw < 2 * rate ? present !== chosen : draw < 3 * rate && present === chosen,
    );
    const kept = flags.filter((present) => !dropped.includes(present));
    for (let node = batch.windowOffsets[b]!; node < batch.windowOffsets[b + 1]!; node++)
      if (kept.some((present) => present[node])) for (const present of dropped) present[node] = 0;
  }
}
