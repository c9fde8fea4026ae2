import { MODALITIES, type Modality } from '@forewarn/contracts';
import { TAPS } from '@forewarn/kernels';
import type { Weights } from '../batch.ts';
import { Declarations, sizeOf } from '../declarations.ts';

export interface NetworkShape {
  inputWidths: Partial<Record<Modality, number>>;
  hidden: number;
  temporalLayers: number;
  graphLayers: number;
  /** Whether known calls and correlations are mixed by a weight, in place of Eq. 8's maximum. */
  learnsEdgeMix?: boolean;
}

function declareWeights({
  inputWidths,
  hidden,
  temporalLayers,
  graphLayers,
  learnsEdgeMix,
}: NetworkShape): Declarations {
  const declared = new Declarations();
  for (const modality of MODALITIES) {
    const width = inputWidths[modality];
    if (width === undefined) continue;
    for (let l = 0; l < temporalLayers; l++)
      declared.layer(`${modality}.convolution${l}`, [TAPS, l === 0 ? width : hidden], hidden);
    declared.vector(`${modality}.score`, hidden);
  }
  declared.vector('fusion.gate', hidden);
  declared.layer('fusion.projection', [2 * hidden], hidden);
  for (let l = 0; l < graphLayers; l++) {
    declared.matrix(`graph${l}.projection`, hidden, hidden);
    declared.vector(`graph${l}.query`, hidden);
    declared.vector(`graph${l}.key`, hidden);
    declared.norm(`graph${l}.norm`, hidden);
  }
  if (learnsEdgeMix) declared.set('graph.mix', { shape: [2], constant: 0 });
  declared.layer('readout', [2 * hidden], hidden);
  declared.layer('failure.hidden', [hidden], hidden);
  declared.layer('failure.output', [hidden], 1);
  declared.layer('responsibility.hidden', [3 * hidden], hidden);
  declared.layer('responsibility.output', [hidden], 1);
  return declared;
}

export const weightShapes = (shape: NetworkShape): Record<string, number[]> =>
  declareWeights(shape).shapes();

export const initialWeights = (shape: NetworkShape, seed: number): Weights =>
  declareWeights(shape).initialWeights(seed);

/** The kernels read memory by these shapes, so a mismatch must not reach them. */
export function checkWeights(shapes: Record<string, number[]>, weights: Weights): void {
  for (const [name, shape] of Object.entries(shapes)) {
    const weight = weights[name];
    if (weight?.shape.join() !== shape.join() || weight.values.length !== sizeOf(shape))
      throw new Error(`The network needs a weight "${name}" of shape [${shape.join(', ')}].`);
  }
}
