// The two terms of the graph-temporal paper's Eq. 8, with their gradients.
import { INPUTS, PRESENT } from './deviations.ts';

/** A series is reconstructed without its presence flag. */
export const OUTPUTS = INPUTS - 1;
/** Keeps the cosine of a zero vector defined. */
const EPSILON = 1e-6;

export interface Term {
  values: Float32Array;
  /** Of their total over the number of nodes, by each tensor that went in. */
  gradients: Float32Array[];
}

/** [nodes, channels]: the parts of ‖x_i - x̂_i‖², which are 0 for a series with no sample. */
export function squaredErrors(estimate: Float32Array, x: Float32Array, nodes: number): Term {
  const values = new Float32Array(x.length / INPUTS);
  const gradient = new Float32Array(estimate.length);
  for (let series = 0; series < values.length; series++)
    for (let i = 0; i < OUTPUTS && x[series * INPUTS + PRESENT]; i++) {
      const error = estimate[series * OUTPUTS + i]! - x[series * INPUTS + i]!;
      values[series]! += error * error;
      gradient[series * OUTPUTS + i] = (2 * error) / nodes;
    }
  return { values, gradients: [gradient] };
}

/** [nodes]: weight (1 - cos(h_i, z_i)), for h and z [nodes, hidden]. */
export function disagreements(
  h: Float32Array,
  z: Float32Array,
  nodes: number,
  weight: number,
): Term {
  const hidden = h.length / nodes;
  const values = new Float32Array(nodes);
  const [dh, dz] = [new Float32Array(h.length), new Float32Array(z.length)];
  for (let v = 0; v < nodes; v++) {
    let hh = EPSILON;
    let zz = EPSILON;
    let hz = 0;
    for (let i = v * hidden; i < (v + 1) * hidden; i++) {
      hh += h[i]! * h[i]!;
      zz += z[i]! * z[i]!;
      hz += h[i]! * z[i]!;
    }
    const scale = weight / Math.sqrt(hh * zz);
    values[v] = weight - scale * hz;
    const [slope, alongH, alongZ] = [scale / nodes, hz / hh, hz / zz];
    for (let i = v * hidden; i < (v + 1) * hidden; i++) {
      dh[i] = slope * (alongH * h[i]! - z[i]!);
      dz[i] = slope * (alongZ * z[i]! - h[i]!);
    }
  }
  return { values, gradients: [dh, dz] };
}
