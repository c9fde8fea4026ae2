import type { Modality } from '@forewarn/contracts';
import type { FeatureSchema } from './feature-schema.ts';

/**
 * Where each input sits among a service's inputs for one modality. A channel has its level, then
 * its difference if configured, then under a baseline its log ratio, the baseline's log size and a
 * presence flag. A last input flags an entry service, if any are marked.
 */
export interface FeatureLayout {
  inputsPerChannel: number;
  /** How many of them, from the first, are zero while a series stays at its usual value. */
  movingInputs: number;
  /** Within a channel, counted from its level. Global z-scores have neither. */
  positions: { logRatio: number; present: number } | null;
  /** For each of the schema's channels, the index of its level. */
  offsets: number[];
  widths: Partial<Record<Modality, number>>;
  modalities: Modality[];
}

export function layoutOf(schema: FeatureSchema): FeatureLayout {
  const inputsPerChannel = 1 + Number(schema.differences) + (schema.global ? 0 : 3);
  const movingInputs = 1 + Number(schema.differences) + (schema.global ? 0 : 1);
  const positions = schema.global
    ? null
    : { logRatio: movingInputs - 1, present: inputsPerChannel - 1 };
  const widths: FeatureLayout['widths'] = {};
  const offsets = schema.channels.map(({ modality }) => {
    const offset = widths[modality] ?? 0;
    widths[modality] = offset + inputsPerChannel;
    return offset;
  });
  const modalities = Object.keys(widths) as Modality[];
  if (schema.marked.length > 0) for (const modality of modalities) widths[modality]!++;
  return { inputsPerChannel, movingInputs, positions, offsets, widths, modalities };
}
