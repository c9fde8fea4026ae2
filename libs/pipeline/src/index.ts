export { SCIENCE_HASH } from '../generated/science-hash.ts';
export { replayCase } from './replay-case.ts';
export type { Stage, StageInput, StageOutput } from './stage.ts';
export { runPipeline, STAGES } from './stages.ts';
export { TASKS } from './tasks/index.ts';
