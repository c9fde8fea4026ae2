// The networks without their training loops, for benchmarks that time one step. It loads TensorFlow.js.
export { graphTemporal } from './anomaly/network.ts';
export type { WindowBatch, Logits } from './batch.ts';
export * from './label-free/deviations.ts';
export { declareWeights, Reconstructor } from './label-free/reconstructor.ts';
export { initialWeights, Network, type NetworkShape } from './ltfp/network.ts';
export { Adam, initialAdamState } from './optimiser.ts';
