import type { Modality } from '@forewarn/contracts';
import { groupOf, type Channel, type KindGroup } from '@forewarn/telemetry';
import type { FeatureSchema } from './feature-schema.ts';
import {
  GROUP_OF_POOL,
  INPUTS_PER_POOL,
  offsetOf,
  POOL_INPUT,
  POOLED_WIDTH,
  POOLS,
} from './pooled/pools.ts';

/**
 * Where each input sits among a service's inputs for one modality. A channel has its level, then
 * its difference if configured, then under a baseline its log ratio, the baseline's log size and a
 * presence flag. A last input flags an entry service, if any are marked. A pooled model has a
 * channel for each pool, laid out as pooled/pools.ts says.
 */
export interface FeatureLayout {
  channels: (Channel & { group: KindGroup })[];
  inputsPerChannel: number;
  /** How many of them, from the first, are zero while a series stays at its usual value. */
  movingInputs: number;
  /** Within a channel, counted from its level. Global z-scores have neither. */
  positions: { logRatio: number; present: number } | null;
  /** For each channel, the index of its level. */
  offsets: number[];
  widths: Partial<Record<Modality, number>>;
  modalities: Modality[];
}

const POOLED_LAYOUT: FeatureLayout = {
  channels: POOLS.map((kind) => ({ modality: 'metrics', kind, group: GROUP_OF_POOL[kind] })),
  inputsPerChannel: INPUTS_PER_POOL,
  movingInputs: POOL_INPUT.bulk,
  positions: { logRatio: POOL_INPUT.size, present: POOL_INPUT.present },
  offsets: POOLS.map(offsetOf),
  widths: { metrics: POOLED_WIDTH },
  modalities: ['metrics'],
};

export function layoutOf(schema: FeatureSchema): FeatureLayout {
  if (schema.pooled) return POOLED_LAYOUT;
  const channels = schema.channels.map(({ modality, kind }) => ({
    modality,
    kind,
    group: groupOf({ kind }),
  }));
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
  return { channels, inputsPerChannel, movingInputs, positions, offsets, widths, modalities };
}
