import { MODALITIES } from '@forewarn/contracts';
import type { WindowBatch } from '../batch.ts';
import type { NetworkShape } from './network-weights.ts';

/** The kernels follow a batch's offsets unchecked, so a malformed one must not reach them. */
export function checkBatch({ inputWidths, learnsEdgeMix }: NetworkShape, batch: WindowBatch): void {
  const { samples, windowOffsets, inputs, edgeOffsets, edgeSources, edgeWeights } = batch;
  const nodes = edgeOffsets.length - 1;
  demand(samples >= 1 && nodes >= 1, 'it is empty');
  demand(partitions(windowOffsets, nodes), 'windowOffsets must rise from 0 to the number of nodes');
  demand(
    partitions(edgeOffsets, edgeSources.length),
    'edgeOffsets must rise from 0 to the number of edges',
  );
  demand(edgeWeights.length === edgeSources.length, 'each edge needs one weight');
  demand(
    !learnsEdgeMix || batch.edgeParts?.length === 2 * edgeSources.length,
    'each edge needs two parts',
  );
  demand(areWithin(edgeSources, -1, nodes), 'an edge names no node');
  demand(areWithin(edgeWeights, 0, Infinity), 'edge weights must be positive');

  const modalities = MODALITIES.filter((modality) => inputs[modality] && inputWidths[modality]);
  demand(modalities.length > 0, "it has none of the network's modalities");
  for (const modality of modalities) {
    const { values, present } = inputs[modality]!;
    const width = inputWidths[modality]!;
    demand(
      present.length === nodes && values.length === nodes * samples * width,
      `${modality} must hold ${nodes} nodes of ${samples} samples by ${width} inputs`,
    );
  }
}

/** Both bounds are excluded. */
function areWithin(values: Int32Array | Float32Array, low: number, high: number): boolean {
  for (let i = 0; i < values.length; i++)
    if (!(values[i]! > low && values[i]! < high)) return false;
  return true;
}

function partitions(offsets: Int32Array, total: number): boolean {
  for (let i = 1; i < offsets.length; i++) if (offsets[i]! <= offsets[i - 1]!) return false;
  return offsets[0] === 0 && offsets.at(-1) === total;
}

function demand(holds: boolean, problem: string): void {
  if (!holds) throw new Error(`Malformed batch: ${problem}.`);
}
