// Latency and errors travel up the calls, and often grow on the way, so the highest error is as
// likely a victim's as the culprit's. Neither paper has this step.
import type { Scoring } from '@forewarn/contracts';
import { groupOf } from '@forewarn/telemetry';
import type { Deviations } from './deviations.ts';

export const isSymptom = (channel: { kind: string }): boolean =>
  ['latency', 'errors'].includes(groupOf(channel));

/** `symptoms` [nodes] are squared errors. Returns what is left of each once its callees are blamed. */
export function unexplained(
  { followsCalls, edgeOffsets, edgeSources }: Deviations,
  symptoms: Float32Array,
  { explainingShare, keptShare }: Scoring['reconstruction'],
): Float32Array {
  if (!followsCalls) return symptoms;
  return symptoms.map((own, caller) => {
    let worst = 0;
    // A node's first edge is to itself.
    for (let edge = edgeOffsets[caller]! + 1; edge < edgeOffsets[caller + 1]!; edge++)
      worst = Math.max(worst, symptoms[edgeSources[edge]!]!);
    return worst > explainingShare ** 2 * own ? Math.min(own, keptShare ** 2 * worst) : own;
  });
}
