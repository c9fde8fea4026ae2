export { SCIENCE_HASH } from '../generated/science-hash.ts';
export { forNewSystem, forSystem } from './adapt.ts';
export { parseModelFile, readEvaluation, readMetrics, type TrainedModel } from './model-file.ts';
export { openCase, readOptionsOf, type SystemChoice } from './open-case.ts';
export { replayCase } from './replay-case.ts';
export { loadScorer, type Scorer } from './scorer.ts';
export type { Stage, StageInput, StageOutput } from './stage.ts';
export { runPipeline, STAGES } from './stages.ts';
export { TASKS } from './tasks/index.ts';
