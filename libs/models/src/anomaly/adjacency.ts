import type { SparseMatrix } from '@forewarn/kernels';
import { INPUTS, LEVEL, PRESENT, type Deviations } from '../label-free/deviations.ts';

const FEATURES = 3;

/** f [nodes, FEATURES]: a service's log degree, and the mean and spread of its levels in the window. */
function structuralFeatures({
  nodes,
  samples,
  channels,
  values,
  edgeOffsets,
}: Deviations): Float32Array {
  const f = new Float32Array(nodes * FEATURES);
  const length = samples * channels * INPUTS;
  for (let v = 0; v < nodes; v++) {
    let [count, total, squares] = [0, 0, 0];
    for (let at = v * length; at < (v + 1) * length; at += INPUTS) {
      const level = values[at + LEVEL]!;
      count += values[at + PRESENT]!;
      total += level;
      squares += level * level;
    }
    const mean = total / (count || 1);
    f[v * FEATURES] = Math.log(edgeOffsets[v + 1]! - edgeOffsets[v]!);
    f[v * FEATURES + 1] = mean;
    f[v * FEATURES + 2] = Math.sqrt(Math.max(0, squares / (count || 1) - mean * mean));
  }
  return f;
}

/** Eq. 1: A_ij = exp(-‖f_i - f_j‖² / σ²) on each edge. That is 1 on a self-loop, so these are Ã. */
export function gaussianWeights(batch: Deviations, sigma: number): Float32Array {
  const { nodes, edgeOffsets, edgeSources } = batch;
  const f = structuralFeatures(batch);
  const weights = new Float32Array(edgeSources.length);
  for (let i = 0; i < nodes; i++)
    for (let edge = edgeOffsets[i]!; edge < edgeOffsets[i + 1]!; edge++) {
      let distance = 0;
      for (let k = 0; k < FEATURES; k++)
        distance += (f[i * FEATURES + k]! - f[edgeSources[edge]! * FEATURES + k]!) ** 2;
      weights[edge] = Math.exp(-distance / sigma ** 2);
    }
  return weights;
}

/** Eq. 2's D̃^-½ Ã D̃^-½, for Ã with these weights on the batch's edges. */
export function normalised(
  { nodes, edgeOffsets: offsets, edgeSources: sources }: Deviations,
  A: Float32Array,
): SparseMatrix {
  const degrees = new Float64Array(nodes);
  for (let i = 0; i < nodes; i++)
    for (let edge = offsets[i]!; edge < offsets[i + 1]!; edge++) degrees[i]! += A[edge]!;
  const weights = new Float32Array(A.length);
  for (let i = 0; i < nodes; i++)
    for (let edge = offsets[i]!; edge < offsets[i + 1]!; edge++)
      weights[edge] = A[edge]! / Math.sqrt(degrees[i]! * degrees[sources[edge]!]!);
  return { offsets, sources, weights };
}
