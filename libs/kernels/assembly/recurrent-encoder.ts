// The anomaly model's Eq. 3 to 5: a GRU over each node's samples, then attention over its states.
//   r = σ(x Wr + h Ur + br)   u = σ(x Wu + h Uu + bu)   c = h Uc + bc   n = tanh(x Wn + r ⊙ c + bn)
//   h' = n + u ⊙ (h - n)      k = tanh(h' Wa)           α = softmax_t(q · k)   z = Σ_t α h'
//
//   x [nodes, samples, width]   z [nodes, hidden]
//   input [3, width, hidden]: Wr, Wu, Wn   recurrent [3, hidden, hidden]: Ur, Uu, Uc
//   bias [4, hidden]: br, bu, bn, bc       attention [hidden, hidden]   query [hidden]
//
// A step of one node is too thin a product to fill register tiles, so BLOCK nodes step together,
// the last block padded with zeros. A block's trace is laid out time first. With a plane being
// [samples, BLOCK, hidden], it holds the planes r, u, n, c and k; one step of zeros and the plane h;
// α [BLOCK, samples]; and x [samples, BLOCK, width].
import { addMatmul, addRows, addTransposedMatmul, dotRows, matmul, transpose } from './matmul';
import { exp4, softmax, softmaxBackward } from './softmax';
import {
  addProduct4,
  addScaled,
  affine,
  at,
  clear,
  copy,
  dot,
  get,
  get4,
  set,
  set4,
} from './vector';

const BLOCK = 16;
/** The planes, in order. The first four are also the order of the gradients and of the biases. */
const RESET = 0;
const UPDATE = 1;
const NEW = 2;
const CARRIED = 3;
const KEYS = 4;
const STATES = 5;
/** Beyond this a sigmoid is 0 or 1 to within rounding, and its products stay clear of denormals. */
const SATURATED: f32 = 20;

function sigmoid4(x: v128): v128 {
  const one = f32x4.splat(1);
  return f32x4.div(one, f32x4.add(one, exp4(f32x4.pmin(f32x4.neg(x), f32x4.splat(SATURATED)))));
}

function tanh4(x: v128): v128 {
  const half = sigmoid4(f32x4.add(x, x));
  return f32x4.sub(f32x4.add(half, half), f32x4.splat(1));
}

/** d y (1 - y) */
function sigmoidBackward4(d: v128, y: v128): v128 {
  return f32x4.mul(f32x4.mul(d, y), f32x4.sub(f32x4.splat(1), y));
}

/** d (1 - y²) */
function tanhBackward4(d: v128, y: v128): v128 {
  return f32x4.mul(d, f32x4.sub(f32x4.splat(1), f32x4.mul(y, y)));
}

/** `now` points at one step of the first plane. Turns its sums into gates, and writes the next state. */
function advance(now: usize, plane: i32, step: i32): void {
  // Short loops of their own let the processor overlap the long chains of many exponentials.
  for (let i = 0; i < step; i += 4) {
    set4(now, RESET * plane + i, sigmoid4(get4(now, RESET * plane + i)));
    set4(now, UPDATE * plane + i, sigmoid4(get4(now, UPDATE * plane + i)));
  }
  for (let i = 0; i < step; i += 4) {
    const r = get4(now, RESET * plane + i);
    const n = tanh4(addProduct4(get4(now, NEW * plane + i), r, get4(now, CARRIED * plane + i)));
    const kept = f32x4.sub(get4(now, STATES * plane + i), n);
    set4(now, NEW * plane + i, n);
    set4(now, STATES * plane + step + i, addProduct4(n, get4(now, UPDATE * plane + i), kept));
  }
}

/** The same step backwards. `dNow` is laid out like `now`, and gains the earlier state's gradient. */
function retreat(dNow: usize, now: usize, plane: i32, step: i32): void {
  for (let i = 0; i < step; i += 4) {
    const r = get4(now, RESET * plane + i);
    const u = get4(now, UPDATE * plane + i);
    const n = get4(now, NEW * plane + i);
    const dh = get4(dNow, STATES * plane + step + i);
    const dn = tanhBackward4(f32x4.mul(dh, f32x4.sub(f32x4.splat(1), u)), n);
    const du = f32x4.mul(dh, f32x4.sub(get4(now, STATES * plane + i), n));
    const dr = f32x4.mul(dn, get4(now, CARRIED * plane + i));
    set4(dNow, RESET * plane + i, sigmoidBackward4(dr, r));
    set4(dNow, UPDATE * plane + i, sigmoidBackward4(du, u));
    set4(dNow, NEW * plane + i, dn);
    set4(dNow, CARRIED * plane + i, f32x4.mul(dn, r));
    set4(dNow, STATES * plane + i, addProduct4(get4(dNow, STATES * plane + i), dh, u));
  }
}

/** Without `isTraining`, every block reuses the first trace. Scratch: scores [samples, BLOCK]. */
export function recurrentEncoderForward(
  x: usize,
  input: usize,
  recurrent: usize,
  bias: usize,
  attention: usize,
  query: usize,
  isTraining: bool,
  nodes: i32,
  samples: i32,
  width: i32,
  hidden: i32,
  span: i32,
  z: usize,
  traces: usize,
  scores: usize,
): void {
  const rows = samples * BLOCK;
  const step = BLOCK * hidden;
  const plane = samples * step;
  const square = hidden * hidden;
  clear(z, nodes * hidden);
  for (let first = 0; first < nodes; first += BLOCK) {
    const count = min(BLOCK, nodes - first);
    const trace = at(traces, isTraining ? (first / BLOCK) * span : 0);
    const keys = at(trace, KEYS * plane);
    const states = at(trace, STATES * plane + step);
    const weights = at(states, plane);
    const xs = at(weights, rows);

    if (count < BLOCK) clear(xs, rows * width);
    for (let v = 0; v < count; v++)
      for (let t = 0; t < samples; t++)
        copy(at(xs, (t * BLOCK + v) * width), at(x, ((first + v) * samples + t) * width), width);
    for (let gate = RESET; gate <= NEW; gate++) {
      const kernel = at(input, gate * width * hidden);
      matmul(at(trace, gate * plane), at(bias, gate * hidden), xs, kernel, rows, width, hidden);
    }
    clear(keys, plane + step);
    for (let t = 0; t < samples; t++) {
      const now = at(trace, t * step);
      const h = at(now, STATES * plane);
      for (let gate = RESET; gate <= UPDATE; gate++)
        addMatmul(at(now, gate * plane), h, at(recurrent, gate * square), BLOCK, hidden, hidden);
      const c = at(now, CARRIED * plane);
      matmul(c, at(bias, CARRIED * hidden), h, at(recurrent, NEW * square), BLOCK, hidden, hidden);
      advance(now, plane, step);
    }

    addMatmul(keys, states, attention, rows, hidden, hidden);
    for (let i = 0; i < plane; i += 4) set4(keys, i, tanh4(get4(keys, i)));
    dotRows(scores, keys, query, rows, hidden);
    transpose(weights, scores, samples, BLOCK);
    for (let v = 0; v < count; v++) {
      softmax(at(weights, v * samples), samples);
      for (let t = 0; t < samples; t++) {
        const h = at(states, t * step + v * hidden);
        addScaled(at(z, (first + v) * hidden), get(weights, v * samples + t), h, hidden);
      }
    }
  }
}

/** Scratch: dTrace [span], transposed [4, hidden, hidden]. */
export function recurrentEncoderBackward(
  dz: usize,
  traces: usize,
  recurrent: usize,
  attention: usize,
  query: usize,
  nodes: i32,
  samples: i32,
  width: i32,
  hidden: i32,
  span: i32,
  dInput: usize,
  dRecurrent: usize,
  dBias: usize,
  dAttention: usize,
  dQuery: usize,
  dTrace: usize,
  transposed: usize,
): void {
  const rows = samples * BLOCK;
  const step = BLOCK * hidden;
  const plane = samples * step;
  const square = hidden * hidden;
  const dKeys = at(dTrace, KEYS * plane);
  const dStates = at(dTrace, STATES * plane + step);
  const dWeights = at(dStates, plane);
  const attentionTransposed = at(transposed, 3 * square);
  for (let gate = RESET; gate <= NEW; gate++)
    transpose(at(transposed, gate * square), at(recurrent, gate * square), hidden, hidden);
  transpose(attentionTransposed, attention, hidden, hidden);
  clear(dInput, 3 * width * hidden);
  clear(dRecurrent, 3 * square);
  clear(dBias, 4 * hidden);
  clear(dAttention, square);
  clear(dQuery, hidden);

  for (let first = 0; first < nodes; first += BLOCK) {
    const trace = at(traces, (first / BLOCK) * span);
    const keys = at(trace, KEYS * plane);
    const earlier = at(trace, STATES * plane);
    const states = at(earlier, step);
    const weights = at(states, plane);
    const xs = at(weights, rows);

    clear(dKeys, 2 * plane + step);
    for (let v = 0; v < min(BLOCK, nodes - first); v++) {
      const dzv = at(dz, (first + v) * hidden);
      for (let t = 0; t < samples; t++)
        set(dWeights, t, dot(dzv, at(states, t * step + v * hidden), hidden));
      softmaxBackward(dWeights, at(weights, v * samples), samples);
      for (let t = 0; t < samples; t++) {
        const row = t * step + v * hidden;
        affine(at(dStates, row), get(weights, v * samples + t), dzv, 0, hidden);
        affine(at(dKeys, row), get(dWeights, t), query, 0, hidden);
        addScaled(dQuery, get(dWeights, t), at(keys, row), hidden);
      }
    }
    for (let i = 0; i < plane; i += 4) set4(dKeys, i, tanhBackward4(get4(dKeys, i), get4(keys, i)));
    addTransposedMatmul(dAttention, states, dKeys, hidden, rows, hidden);
    addMatmul(dStates, dKeys, attentionTransposed, rows, hidden, hidden);

    for (let t = samples - 1; t >= 0; t--) {
      const dNow = at(dTrace, t * step);
      retreat(dNow, at(trace, t * step), plane, step);
      for (let gate = RESET; gate <= NEW && t > 0; gate++) {
        const dSum = at(dNow, (gate === NEW ? CARRIED : gate) * plane);
        const kernel = at(transposed, gate * square);
        addMatmul(at(dNow, STATES * plane), dSum, kernel, BLOCK, hidden, hidden);
      }
    }
    for (let gate = RESET; gate <= NEW; gate++) {
      const dGate = at(dTrace, gate * plane);
      const dSum = gate === NEW ? at(dTrace, CARRIED * plane) : dGate;
      addTransposedMatmul(at(dInput, gate * width * hidden), xs, dGate, width, rows, hidden);
      addTransposedMatmul(at(dRecurrent, gate * square), earlier, dSum, hidden, rows, hidden);
    }
    for (let gate = RESET; gate <= CARRIED; gate++)
      addRows(at(dBias, gate * hidden), at(dTrace, gate * plane), rows, hidden);
  }
}
