import * as tf from '@tensorflow/tfjs';
import { withGradient } from './differentiate.ts';
import { project, weightedSum } from './segments.ts';
import { isFused, launch } from './wasm.ts';

/** As in assembly/recurrent-encoder.ts, which describes a block's trace. */
const BLOCK = 16;
const PLANES = 6;

/** The gates are in PyTorch's order: reset, update, new. */
export interface RecurrentWeights {
  /** [3, width, hidden] */
  input: tf.Tensor;
  /** [3, hidden, hidden] */
  recurrent: tf.Tensor;
  /** [4, hidden]: the last is for the recurrent part of the new gate, which the reset gate scales. */
  bias: tf.Tensor;
  /** [hidden, hidden] */
  attention: tf.Tensor;
  /** [hidden] */
  query: tf.Tensor;
}

/**
 * A GRU over x [nodes, samples, width], whose states are pooled to [nodes, hidden] with the weights
 * softmax_t(query · tanh(h_t attention)). `x` is data and gets no gradient.
 */
export function encodeRecurrently(x: tf.Tensor, weights: RecurrentWeights): tf.Tensor {
  return (isFused() ? fused : stock)(x, weights);
}

function stock(x: tf.Tensor, weights: RecurrentWeights): tf.Tensor {
  const { attention, query } = weights;
  const [W, U, b] = [weights.input, weights.recurrent, weights.bias].map((w) => tf.unstack(w));
  let h: tf.Tensor = tf.zeros([x.shape[0]!, query.size]);
  const states = tf.unstack(x, 1).map((sample) => {
    const fromInput = (gate: number): tf.Tensor => tf.add(tf.matMul(sample, W![gate]!), b![gate]!);
    const fromState = (gate: number): tf.Tensor => tf.matMul(h, U![gate]!);
    const r = tf.sigmoid(tf.add(fromInput(0), fromState(0)));
    const u = tf.sigmoid(tf.add(fromInput(1), fromState(1)));
    const n = tf.tanh(tf.add(fromInput(2), tf.mul(r, tf.add(fromState(2), b![3]!))));
    return (h = tf.add(n, tf.mul(u, tf.sub(h, n))));
  });
  const all = tf.stack(states, 1);
  const keys = tf.tanh(tf.matMul(tf.reshape(all, [-1, query.size]), attention));
  return weightedSum(tf.softmax(project(tf.reshape(keys, all.shape), query)), all);
}

function fused(
  x: tf.Tensor,
  { input, recurrent, bias, attention, query }: RecurrentWeights,
): tf.Tensor {
  const [nodes, samples, width] = x.shape as [number, number, number];
  const hidden = query.size;
  const span = BLOCK * (hidden + samples * (PLANES * hidden + 1 + width));
  const sizes = [nodes, samples, width, hidden, span];
  const weights = [input, recurrent, bias, attention, query];
  return withGradient<[tf.Tensor]>(weights, (isTraining) => {
    const [z, traces] = launch(
      'recurrentEncoderForward',
      [x, ...weights, isTraining, ...sizes],
      [
        [nodes, hidden],
        [isTraining ? Math.ceil(nodes / BLOCK) : 1, span],
        [samples, BLOCK],
      ],
    );
    return {
      value: z,
      saved: [traces],
      backward: (dz, [traces]) =>
        launch(
          'recurrentEncoderBackward',
          [dz, traces, recurrent, attention, query, ...sizes],
          [...weights.map(({ shape }) => shape), [span], [4, hidden, hidden]],
        ).slice(0, weights.length),
    };
  });
}
