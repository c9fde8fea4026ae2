// Every routine takes its inputs, then its sizes, then its outputs and scratch, which arrive
// uninitialised. A `usize` is the address of a row-major array of 32-bit numbers.
export { adamUpdate, globalNorm } from './adam';
export { denseBackward, denseForward } from './dense';
export { gatedFusionBackward, gatedFusionForward } from './gated-fusion';
export { graphAttentionBackward, graphAttentionForward } from './graph-attention';
export { layerNormBackward, layerNormForward } from './layer-norm';
export { meanMaxBackward, meanMaxForward } from './mean-max';
export { pairingBackward, pairingForward } from './pairing';
export { propagate } from './propagation';
export { recurrentEncoderBackward, recurrentEncoderForward } from './recurrent-encoder';
export { slidingEncoderForward } from './sliding-encoder';
export { temporalEncoderBackward, temporalEncoderForward } from './temporal-encoder';
