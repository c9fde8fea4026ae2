export {
  isStarterFile,
  namesStarter,
  readModelArtifact,
  requireNotStarter,
  starterVersion,
  storeStarter,
} from './starter.ts';
export { monitorsToRecord } from './gate.ts';
export { gateRecordingName } from './gate-sources.ts';
export { judge } from './gate-verdict.ts';
export { diffEdges } from './graph-diff.ts';
export { getGraph, listGraphs, storeGraph } from './graphs.ts';
export { TaskNeeded } from './jobs.ts';
export { deleteModel, getModel, listModels, lockModel, setGate, type Requester } from './models.ts';
export * from './promotions.ts';
export * from './refresh.ts';
export { registerExperiment, registerImport, registerWithGraph } from './register.ts';
export {
  annotateVersion,
  deleteVersion,
  findProductionVersion,
  findVersions,
  getChosenOrProduction,
  getVersion,
  listVersions,
} from './versions.ts';
