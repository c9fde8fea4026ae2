import * as tf from '@tensorflow/tfjs';
import { withGradient } from './differentiate.ts';
import { gatherRows, padSegments, weightedSum } from './segments.ts';
import { isFused, launch } from './wasm.ts';

/** Row `i` holds the entries from `offsets[i]` up to `offsets[i + 1]`, in the columns `sources`. */
export interface SparseMatrix {
  offsets: Int32Array;
  sources: Int32Array;
  weights: Float32Array;
}

/** A h, for h [nodes, width]. `A` is data and gets no gradient. */
export function propagate(A: SparseMatrix, h: tf.Tensor): tf.Tensor {
  return (isFused() ? fused : stock)(A, h);
}

function stock({ offsets, sources, weights }: SparseMatrix, h: tf.Tensor): tf.Tensor {
  const columns = padSegments(offsets, (edge) => sources[edge]!, 0, 'int32');
  const entries = padSegments(offsets, (edge) => weights[edge]!, 0, 'float32');
  return weightedSum(entries, gatherRows(h, columns));
}

function fused({ offsets, sources, weights }: SparseMatrix, h: tf.Tensor): tf.Tensor {
  const times = (x: tf.Tensor, isTransposed: boolean): tf.Tensor[] =>
    launch('propagate', [x, offsets, sources, weights, isTransposed, ...x.shape], [x.shape]);
  return withGradient([h], () => ({
    value: times(h, false)[0]!,
    saved: [],
    backward: (dy) => times(dy, true),
  }));
}
