export {
  alarmTiming,
  applyPolicy,
  policyStep,
  calibrationSchema,
  RANKED_SERVICES,
  type Calibration,
} from './alarm-policy.ts';
export { calibrate } from './calibrate.ts';
export { replayedCase, type CaseOutcome, type Protocol } from './case-outcome.ts';
export { detailsOf, reliabilityCurve } from './details.ts';
export { figuresOf, outcomesOf, scoresOf } from './figures.ts';
export { observe, type Observation, type Observer } from './observe.ts';
export { averagePrecision } from './precision-recall.ts';
export { eachOnce, percentileInterval, resamplesOf } from './resampling.ts';
export { SCORES } from './scores.ts';
export { initialStreamState, streamStep, type StreamState, type StreamStep } from './stream.ts';
export { windowFiguresOf } from './window-figures.ts';
