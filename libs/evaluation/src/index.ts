export { replayedCase, type CaseOutcome, type Protocol } from './case-outcome.ts';
export { detailsOf, reliabilityCurve } from './details.ts';
export { figuresOf, outcomesOf, scoresOf } from './figures.ts';
export { averagePrecision } from './precision-recall.ts';
export { eachOnce, percentileInterval, resamplesOf } from './resampling.ts';
export { SCORES } from './scores.ts';
export { windowFiguresOf } from './window-figures.ts';
