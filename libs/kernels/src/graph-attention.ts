import * as tf from '@tensorflow/tfjs';
import { withGradient } from './differentiate.ts';
import { exclude, gatherRows, padSegments, project, weightedSum } from './segments.ts';
import { isFused, launch } from './wasm.ts';

/** LeakyReLU's slope below zero, as in the GAT paper. */
const LEAK = 0.2;

/** Node `i` attends along the edges from `offsets[i]` up to `offsets[i + 1]`: at least one. */
export interface Edges {
  offsets: Int32Array;
  sources: Int32Array;
  /** log A. As a tensor, it gets a gradient. */
  logPriors: Float32Array | tf.Tensor;
}

interface AttentionWeights {
  /** [hidden]: scores the node that attends. */
  query: tf.Tensor;
  /** [hidden]: scores the node attended to. */
  key: tf.Tensor;
}

/** y_i = Σ_j softmax_j(LeakyReLU(query · p_i + key · p_j) + log A_ij) p_j, for p [nodes, hidden]. */
export function graphAttention(p: tf.Tensor, edges: Edges, weights: AttentionWeights): tf.Tensor {
  return (isFused() ? fused : stock)(p, edges, weights);
}

function stock(
  p: tf.Tensor,
  { offsets, sources, logPriors }: Edges,
  { query, key }: AttentionWeights,
): tf.Tensor {
  const neighbours = gatherRows(
    p,
    padSegments(offsets, (edge) => sources[edge]!, 0, 'int32'),
  );
  const places = padSegments(offsets, (edge) => edge, 0, 'int32');
  const prior = tf.squeeze(gatherRows(tf.reshape(logPriors, [-1, 1]), places), [2]);
  const mask = padSegments(offsets, () => 1, 0, 'float32');
  const scores = tf.add(tf.expandDims(project(p, query), 1), project(neighbours, key));
  const attention = tf.softmax(exclude(tf.add(tf.leakyRelu(scores, LEAK), prior), mask));
  return weightedSum(attention, neighbours);
}

function fused(
  p: tf.Tensor,
  { offsets, sources, logPriors }: Edges,
  { query, key }: AttentionWeights,
): tf.Tensor {
  const [nodes, hidden] = p.shape as [number, number];
  const learned = logPriors instanceof tf.Tensor ? [logPriors] : [];
  return withGradient([p, query, key, ...learned], () => {
    const [y, attention, scores] = launch(
      'graphAttentionForward',
      [p, query, key, offsets, sources, logPriors, LEAK, nodes, hidden],
      [p.shape, [sources.length], [2, nodes]],
    );
    return {
      value: y,
      saved: [p, attention, scores],
      backward: (dy, [p, attention, scores]) => {
        const [dp, dQuery, dKey, dLogPriors] = launch(
          'graphAttentionBackward',
          [dy, p, query, key, offsets, sources, attention, scores, LEAK, nodes, hidden],
          [p.shape, [hidden], [hidden], attention.shape, scores.shape],
        );
        return [dp, dQuery, dKey, ...learned.map(() => dLogPriors)];
      },
    };
  });
}
