// The graph-temporal network, Eq. 1 to 6; label-free/reconstructor.ts goes on with Eq. 7 and 8.
// Where the paper is silent: H⁰ is the recent state, σ is ReLU, and φ is one dense layer with ReLU.
// No weight belongs to a service.
import { dense, encodeRecurrently, propagate } from '@forewarn/kernels';
import * as tf from '@tensorflow/tfjs';
import type { Encoder } from '../label-free/reconstructor.ts';
import { gaussianWeights, normalised } from './adjacency.ts';

export const graphTemporal: Encoder = {
  declare(weights, { width, hidden, graphLayers }) {
    for (let l = 0; l < graphLayers; l++) weights.matrix(`graph${l}`, l ? hidden : width, hidden);
    weights.set('gru.input', { shape: [3, width, hidden], fanIn: hidden });
    weights.set('gru.recurrent', { shape: [3, hidden, hidden], fanIn: hidden });
    weights.set('gru.bias', { shape: [4, hidden], fanIn: hidden });
    weights.matrix('attention.kernel', hidden, hidden);
    weights.vector('attention.query', hidden);
    weights.layer('fusion', [2 * hidden], hidden);
  },

  encode({ batch, scoring, window, recent, graphLayers, weight, layer }) {
    // Eq. 1: Ã, from how alike the two ends of each edge are.
    const A = normalised(batch, gaussianWeights(batch, scoring.reconstruction.edgeSigma));

    // Eq. 2: H ← σ(D̃^-½ Ã D̃^-½ H W), from [nodes, width] to [nodes, hidden].
    let H = recent;
    for (let l = 0; l < graphLayers; l++)
      H = dense(propagate(A, H), { kernel: weight(`graph${l}`) }, 'relu');

    // Eq. 3 to 5: h^t = GRU(x^t, h^t-1), α = softmax_t(q · tanh(W_h h^t)), z = Σ_t α^t h^t.
    const z = encodeRecurrently(window(), {
      input: weight('gru.input'),
      recurrent: weight('gru.recurrent'),
      bias: weight('gru.bias'),
      attention: weight('attention.kernel'),
      query: weight('attention.query'),
    });

    // Eq. 6: s = φ(H ‖ z).
    return { state: dense(tf.concat([H, z], 1), layer('fusion'), 'relu'), views: [H, z] };
  },
};
