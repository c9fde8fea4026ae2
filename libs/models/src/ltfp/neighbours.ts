import {
  offsetOf,
  POOL_INPUT,
  POOLED_WIDTH,
  POOLS,
  SERVICE_INPUT,
  type FeatureSchema,
} from '@forewarn/features';
import type { WindowBatch } from '../batch.ts';

const STRENGTHS = POOLS.map((pool) => offsetOf(pool) + POOL_INPUT.strength);
const LATENCY = offsetOf('latency') + POOL_INPUT.strength;
const ERRORS = offsetOf('errors') + POOL_INPUT.strength;

/**
 * Tells each service of a pooled model, in place, how its callers and its callees are doing. Attention
 * weighs both alike, and blame flows only one way.
 */
export function withNeighbours(batch: WindowBatch, { pooled }: FeatureSchema): WindowBatch {
  if (!pooled) return batch;
  const { samples, edgeOffsets, edgeSources, edgeDirections } = batch;
  const { values } = batch.inputs.metrics!;
  const rows = (edgeOffsets.length - 1) * samples;
  const symptoms = new Float32Array(rows);
  const strengths = new Float32Array(rows);
  for (let row = 0, at = 0; row < rows; row++, at += POOLED_WIDTH) {
    symptoms[row] = Math.max(values[at + LATENCY]!, values[at + ERRORS]!);
    let strength = 2 * values[at + SERVICE_INPUT.silent]!;
    for (const input of STRENGTHS) strength = Math.max(strength, values[at + input]!);
    strengths[row] = strength;
  }
  for (let node = 0; node + 1 < edgeOffsets.length; node++)
    for (let t = 0; t < samples; t++) {
      let [caller, calleeSymptom, calleeStrength, connected] = [0, 0, 0, 0];
      for (let edge = edgeOffsets[node]!; edge < edgeOffsets[node + 1]!; edge++) {
        const direction = edgeDirections![edge]!;
        const row = edgeSources[edge]! * samples + t;
        if (direction !== 0) connected = 1;
        if (direction < 0) caller = Math.max(caller, symptoms[row]!);
        if (direction > 0) {
          calleeSymptom = Math.max(calleeSymptom, symptoms[row]!);
          calleeStrength = Math.max(calleeStrength, strengths[row]!);
        }
      }
      const at = (node * samples + t) * POOLED_WIDTH;
      values[at + SERVICE_INPUT.callerSymptom] = caller;
      values[at + SERVICE_INPUT.calleeSymptom] = calleeSymptom;
      values[at + SERVICE_INPUT.calleeStrength] = calleeStrength;
      values[at + SERVICE_INPUT.connected] = connected;
    }
  return batch;
}
