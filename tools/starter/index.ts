export { simulate, SIMULATED_SYSTEMS, trainStarter } from './recipe.ts';
export { readRecorded, type Recorded } from './recorded.ts';
