// The GAT of Eq. 9 over an edge list, at a cost that follows the edges:
//   y_i = Σ_j softmax_j(LeakyReLU(query·p_i + key·p_j) + log A_ij) p_j
//
//   p, y       [nodes, hidden]
//   offsets    [nodes + 1]: node i owns the edges from offsets[i] up to offsets[i + 1]
//   sources, logPriors, attention  [edges]
//   scores     [2, nodes]: query·p, then key·p
import { addMatmul, dotRows } from './matmul';
import { softmax, softmaxBackward } from './softmax';
import { addScaled, at, clear, dot, get, getInteger, set } from './vector';

export function graphAttentionForward(
  p: usize,
  query: usize,
  key: usize,
  offsets: usize,
  sources: usize,
  logPriors: usize,
  leak: f32,
  nodes: i32,
  hidden: i32,
  y: usize,
  attention: usize,
  scores: usize,
): void {
  const keyScores = at(scores, nodes);
  dotRows(scores, p, query, nodes, hidden);
  dotRows(keyScores, p, key, nodes, hidden);
  for (let i = 0; i < nodes; i++) {
    const first = getInteger(offsets, i);
    const end = getInteger(offsets, i + 1);
    for (let edge = first; edge < end; edge++) {
      const score = get(scores, i) + get(keyScores, getInteger(sources, edge));
      const leaky = f32x4.pmax(f32x4.splat(score), f32x4.splat(leak * score));
      set(attention, edge, f32x4.extract_lane(leaky, 0) + get(logPriors, edge));
    }
    softmax(at(attention, first), end - first);
  }
  clear(y, nodes * hidden);
  for (let i = 0; i < nodes; i++)
    for (let edge = getInteger(offsets, i); edge < getInteger(offsets, i + 1); edge++)
      addScaled(
        at(y, i * hidden),
        get(attention, edge),
        at(p, getInteger(sources, edge) * hidden),
        hidden,
      );
}

/** dAttention [edges] ends as the gradient of logPriors. Scratch: dScores [2, nodes]. */
export function graphAttentionBackward(
  dy: usize,
  p: usize,
  query: usize,
  key: usize,
  offsets: usize,
  sources: usize,
  attention: usize,
  scores: usize,
  leak: f32,
  nodes: i32,
  hidden: i32,
  dp: usize,
  dQuery: usize,
  dKey: usize,
  dAttention: usize,
  dScores: usize,
): void {
  const keyScores = at(scores, nodes);
  const dKeyScores = at(dScores, nodes);
  clear(dp, nodes * hidden);
  clear(dScores, 2 * nodes);
  for (let i = 0; i < nodes; i++) {
    const first = getInteger(offsets, i);
    const end = getInteger(offsets, i + 1);
    const dyi = at(dy, i * hidden);
    for (let edge = first; edge < end; edge++) {
      const j = getInteger(sources, edge);
      set(dAttention, edge, dot(dyi, at(p, j * hidden), hidden));
      addScaled(at(dp, j * hidden), get(attention, edge), dyi, hidden);
    }
    softmaxBackward(at(dAttention, first), at(attention, first), end - first);
    for (let edge = first; edge < end; edge++) {
      const j = getInteger(sources, edge);
      const dScore = get(dAttention, edge) * (get(scores, i) + get(keyScores, j) > 0 ? 1 : leak);
      set(dScores, i, get(dScores, i) + dScore);
      set(dKeyScores, j, get(dKeyScores, j) + dScore);
    }
  }
  for (let i = 0; i < nodes; i++) {
    addScaled(at(dp, i * hidden), get(dScores, i), query, hidden);
    addScaled(at(dp, i * hidden), get(dKeyScores, i), key, hidden);
  }
  clear(dQuery, hidden);
  clear(dKey, hidden);
  addMatmul(dQuery, dScores, p, 1, nodes, hidden);
  addMatmul(dKey, dKeyScores, p, 1, nodes, hidden);
}
