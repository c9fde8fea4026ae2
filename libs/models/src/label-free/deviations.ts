// What the label-free models see of a window: how far each series is from what is usual for it.
import type { Edge, ServiceGraph } from '@forewarn/contracts';
import { layoutOf, type Window } from '@forewarn/features';
import type { WindowBatch } from '../batch.ts';
import type { ModelSetting } from '../model.ts';
import { batchPacker } from '../packing.ts';

/** The inputs of one series at one time. The last is 1 where there is a sample. */
export const LEVEL = 0;
export const LOG_RATIO = 1;
export const PRESENT = 2;
export const INPUTS = 3;

export interface Deviations extends Omit<WindowBatch, 'inputs'> {
  /** Whether the edges are calls, from callee to caller. With none known they are correlations. */
  followsCalls: boolean;
  nodes: number;
  channels: number;
  /** [nodes, samples, channels, INPUTS], all zero where there is no sample. */
  values: Float32Array;
}

/**
 * Lists of calls are seldom complete, so a service that is in none is taken to call the listed
 * services that it correlates with.
 */
function callsOf({ edges }: ServiceGraph): Edge[] {
  const listed = new Set(edges.filter((e) => e.source === 'dependency').map((e) => e.to));
  return edges.filter((e) => e.fromCallee || (!listed.has(e.to) && listed.has(e.from)));
}

/** Returns a function that packs windows. Its result lasts until the next call. */
export function deviationPacker({
  features,
  graph,
}: ModelSetting): (windows: Window[]) => Deviations {
  const calls = callsOf(graph);
  const pack = batchPacker(features, calls.length > 0 ? { edges: calls } : graph);
  const { channels: all, offsets, widths, positions } = layoutOf(features);
  const channels = all.length;
  let buffer = new Float32Array();

  return (windows) => {
    const { inputs, ...batch } = pack(windows);
    const nodes = batch.windowOffsets.at(-1)!;
    const rows = nodes * batch.samples;
    if (buffer.length < rows * channels * INPUTS)
      buffer = new Float32Array(rows * channels * INPUTS);
    const values = buffer.subarray(0, rows * channels * INPUTS).fill(0);
    all.forEach(({ modality }, c) => {
      const source = inputs[modality]?.values;
      if (!source) return;
      const width = widths[modality]!;
      for (let row = 0; row < rows; row++) {
        const from = row * width + offsets[c]!;
        const to = (row * channels + c) * INPUTS;
        values[to + LEVEL] = source[from]!;
        if (positions) values[to + LOG_RATIO] = source[from + positions.logRatio]!;
        // Global z-scores have no flag, and are exactly zero where a sample is missing.
        values[to + PRESENT] = source[from + (positions?.present ?? 0)] ? 1 : 0;
      }
    });
    return { ...batch, followsCalls: calls.length > 0, nodes, channels, values };
  };
}

/** The samples at the end of a window that are judged, the rest being their context. */
export const recentSamples = ({ config, features: { plan } }: ModelSetting): number =>
  Math.min(plan.windowSamples, Math.ceil(config.network.recentSeconds / plan.stepSeconds));

/** [nodes, channels, INPUTS]: each series' mean over those of its last `count` samples that exist. */
export function recentState(
  { nodes, samples, channels, values }: Deviations,
  count: number,
): Float32Array {
  const width = channels * INPUTS;
  const state = new Float32Array(nodes * width);
  for (let v = 0; v < nodes; v++)
    for (let t = samples - count; t < samples; t++)
      for (let i = 0; i < width; i++)
        state[v * width + i]! += values[(v * samples + t) * width + i]!;
  for (let at = 0; at < state.length; at += INPUTS) {
    const present = state[at + PRESENT]!;
    if (present > 1) for (let i = at; i < at + INPUTS; i++) state[i]! /= present;
  }
  return state;
}
