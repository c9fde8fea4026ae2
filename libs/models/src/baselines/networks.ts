// The graph-temporal paper's comparators, which it names and does not describe. Each stands in for
// Eq. 1 to 6, and is trained and scored like the anomaly model. The first four see one service at a
// time. The last two see its neighbours' recent state, and no history.
import {
  addAndNormalise,
  dense,
  encodeSequences,
  graphAttention,
  propagate,
  TAPS,
} from '@forewarn/kernels';
import * as tf from '@tensorflow/tfjs';
import { range } from 'd3-array';
import { normalised } from '../anomaly/adjacency.ts';
import type { Encoder } from '../label-free/reconstructor.ts';

export const mlp: Encoder = {
  declare(weights, { samples, width, hidden }) {
    weights.layer('first', [samples * width], hidden);
    weights.layer('second', [hidden], hidden);
  },
  encode({ batch, window, layer }) {
    const flat = tf.reshape(window(), [batch.nodes, -1]);
    return { state: dense(dense(flat, layer('first'), 'relu'), layer('second'), 'relu') };
  },
};

export const bilstm: Encoder = {
  usesStockOps: true,
  declare(weights, { width, hidden }) {
    weights.layer('forward', [width + hidden], 4 * hidden);
    weights.layer('backward', [width + hidden], 4 * hidden);
    weights.layer('join', [2 * hidden], hidden);
  },
  encode({ batch, window, hidden, layer }) {
    function lastState(name: string, samples: tf.Tensor[]): tf.Tensor {
      let h: tf.Tensor = tf.zeros([batch.nodes, hidden]);
      let c = h;
      for (const x of samples) {
        const [i, f, g, o] = tf.split(dense(tf.concat([x, h], 1), layer(name), 'linear'), 4, 1);
        c = tf.add(tf.mul(tf.sigmoid(f!), c), tf.mul(tf.sigmoid(i!), tf.tanh(g!)));
        h = tf.mul(tf.sigmoid(o!), tf.tanh(c));
      }
      return h;
    }
    const samples = tf.unstack(window(), 1);
    const both = [lastState('forward', samples), lastState('backward', samples.toReversed())];
    return { state: dense(tf.concat(both, 1), layer('join'), 'relu') };
  },
};

/** Dilated causal convolutions, pooled by attention. */
export const cnn: Encoder = {
  declare(weights, { width, hidden, temporalLayers }) {
    for (const l of range(temporalLayers))
      weights.layer(`convolution${l}`, [TAPS, l ? hidden : width], hidden);
    weights.vector('score', hidden);
  },
  encode({ batch, window, temporalLayers, weight, layer }) {
    const layers = range(temporalLayers).map((l) => layer(`convolution${l}`));
    const present = new Uint8Array(batch.nodes).fill(1);
    const weights = { layers, score: weight('score') };
    return { state: encodeSequences(window(), present, weights, { rate: 0, seed: 0 }) };
  },
};

/** One encoder block with one head and learned positions, read at the newest sample. */
export const transformer: Encoder = {
  usesStockOps: true,
  declare(weights, { samples, width, hidden }) {
    weights.layer('embedding', [width], hidden);
    weights.set('positions', { shape: [samples, hidden], fanIn: hidden });
    for (const name of ['query', 'key', 'value', 'expand', 'contract'])
      weights.layer(name, [hidden], hidden);
    weights.norm('attended', hidden);
    weights.norm('output', hidden);
  },
  encode({ batch: { nodes }, window, samples, width, hidden, weight, layer }) {
    const linear = (name: string, x: tf.Tensor): tf.Tensor => dense(x, layer(name), 'linear');
    const norm = (name: string, x: tf.Tensor, update: tf.Tensor): tf.Tensor =>
      addAndNormalise(x, update, { gain: weight(`${name}.gain`), bias: weight(`${name}.bias`) });
    const byNode = (x: tf.Tensor): tf.Tensor => tf.reshape(x, [nodes, -1, hidden]);

    const embedded = linear('embedding', tf.reshape(window(), [-1, width]));
    const tokens = tf.add(byNode(embedded), weight('positions'));
    const flat = tf.reshape(tokens, [-1, hidden]);
    // Only the newest sample's output is read, so only it needs a query.
    const newest = tf.reshape(tf.slice(tokens, [0, samples - 1, 0]), [nodes, hidden]);
    const [q, k] = [byNode(linear('query', newest)), byNode(linear('key', flat))];
    const attention = tf.softmax(tf.div(tf.matMul(q, k, false, true), Math.sqrt(hidden)));
    const attended = tf.matMul(attention, byNode(linear('value', flat)));
    const h = norm('attended', newest, tf.reshape(attended, newest.shape));
    return { state: norm('output', h, linear('contract', dense(h, layer('expand'), 'relu'))) };
  },
};

/** Residual graph convolutions, with every edge weighing 1. */
export const gnn: Encoder = {
  declare(weights, { width, hidden, graphLayers }) {
    weights.layer('embedding', [width], hidden);
    for (const l of range(graphLayers)) weights.layer(`graph${l}`, [hidden], hidden);
  },
  encode({ batch, recent, graphLayers, layer }) {
    const A = normalised(batch, new Float32Array(batch.edgeSources.length).fill(1));
    let h = dense(recent, layer('embedding'), 'relu');
    for (const l of range(graphLayers))
      h = tf.add(h, dense(propagate(A, h), layer(`graph${l}`), 'relu'));
    return { state: h };
  },
};

/** Residual graph attention with one head. */
export const gat: Encoder = {
  declare(weights, { width, hidden, graphLayers }) {
    weights.layer('embedding', [width], hidden);
    for (const l of range(graphLayers)) {
      weights.layer(`graph${l}`, [hidden], hidden);
      weights.vector(`graph${l}.query`, hidden);
      weights.vector(`graph${l}.key`, hidden);
    }
  },
  encode({
    batch: { edgeOffsets: offsets, edgeSources: sources },
    recent,
    graphLayers,
    weight,
    layer,
  }) {
    const edges = { offsets, sources, logPriors: new Float32Array(sources.length) };
    let h = dense(recent, layer('embedding'), 'relu');
    for (const name of range(graphLayers).map((l) => `graph${l}`)) {
      const scores = { query: weight(`${name}.query`), key: weight(`${name}.key`) };
      h = tf.add(h, tf.relu(graphAttention(dense(h, layer(name), 'linear'), edges, scores)));
    }
    return { state: h };
  },
};
