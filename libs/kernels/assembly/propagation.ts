// A sparse matrix times a dense one, over an edge list: y_i = Σ_j w_ij h_j.
//   h, y     [nodes, width]
//   offsets  [nodes + 1]: node i owns the edges from offsets[i] up to offsets[i + 1]
//   sources, weights  [edges]
import { addScaled, at, clear, get, getInteger } from './vector';

/** With `isTransposed`, each edge runs the other way, which gives the gradient. */
export function propagate(
  h: usize,
  offsets: usize,
  sources: usize,
  weights: usize,
  isTransposed: bool,
  nodes: i32,
  width: i32,
  y: usize,
): void {
  clear(y, nodes * width);
  for (let i = 0; i < nodes; i++)
    for (let edge = getInteger(offsets, i); edge < getInteger(offsets, i + 1); edge++) {
      const j = getInteger(sources, edge);
      const to = at(y, (isTransposed ? j : i) * width);
      addScaled(to, get(weights, edge), at(h, (isTransposed ? i : j) * width), width);
    }
}
