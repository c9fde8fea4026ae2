export { getCandidate, listCandidates, requestCandidate } from './candidates.ts';
export { recordForGate } from './gate-recording.ts';
export { recordDataset } from './recorded-dataset.ts';
export { startRetraining } from './start.ts';
