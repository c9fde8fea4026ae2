// Latency and errors travel up the calls, and often grow on the way, so the highest error is as
// likely a victim's as the culprit's. Neither paper has this step.
import type { Deviations } from './deviations.ts';
import { groupOf } from './kinds.ts';

/** A callee explains its caller's symptoms if its own are at least this share of them... */
const EXPLAINING_SHARE = 0.3;
/** ...and the caller then keeps at most this share of the callee's. */
const KEPT_SHARE = 0.5;

export const isSymptom = (channel: { kind: string }): boolean =>
  ['latency', 'error'].includes(groupOf(channel));

/** `symptoms` [nodes] are squared errors. Returns what is left of each once its callees are blamed. */
export function unexplained(
  { followsCalls, edgeOffsets, edgeSources }: Deviations,
  symptoms: Float32Array,
): Float32Array {
  if (!followsCalls) return symptoms;
  return symptoms.map((own, caller) => {
    let worst = 0;
    // A node's first edge is to itself.
    for (let edge = edgeOffsets[caller]! + 1; edge < edgeOffsets[caller + 1]!; edge++)
      worst = Math.max(worst, symptoms[edgeSources[edge]!]!);
    return worst > EXPLAINING_SHARE ** 2 * own ? Math.min(own, KEPT_SHARE ** 2 * worst) : own;
  });
}
