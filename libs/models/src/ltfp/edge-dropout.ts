import type { WindowBatch } from '../batch.ts';

/**
 * Hides edges: all of a window's at `rate`, all its fitted ones three times as often, and single ones
 * otherwise. A network that always had neighbours judges a service only against them, and ranks
 * little better than chance a service, or a whole system, whose calls are not known.
 */
export function dropEdges(batch: WindowBatch, rate: number, random: () => number): WindowBatch {
  if (rate === 0) return batch;
  const { windowOffsets, edgeOffsets, edgeSources, edgeWeights } = batch;
  const parts = batch.edgeParts!;
  const offsets = new Int32Array(edgeOffsets.length);
  const kept: number[] = [];
  for (let b = 0; b + 1 < windowOffsets.length; b++) {
    const draw = random();
    const [known, fitted] = [draw < rate ? 1 : rate / 2, draw < 4 * rate ? 1 : 3 * rate];
    for (let node = windowOffsets[b]!; node < windowOffsets[b + 1]!; node++) {
      for (let edge = edgeOffsets[node]!; edge < edgeOffsets[node + 1]!; edge++)
        if (edgeSources[edge] === node || random() >= (parts[2 * edge] ? known : fitted))
          kept.push(edge);
      offsets[node + 1] = kept.length;
    }
  }
  return {
    ...batch,
    edgeOffsets: offsets,
    edgeSources: new Int32Array(kept.map((edge) => edgeSources[edge]!)),
    edgeWeights: new Float32Array(kept.map((edge) => edgeWeights[edge]!)),
    edgeParts: new Float32Array(2 * kept.length).map((_, i) => parts[2 * kept[i >> 1]! + (i & 1)]!),
    edgeDirections:
      batch.edgeDirections && Int8Array.from(kept, (edge) => batch.edgeDirections![edge]!),
  };
}
