export { Replay, stateOf, type PastAlarm } from './alarms.ts';
export type { Backtest, SystemOptions } from './backtest.ts';
export { compare, type ComparedAlert, type Comparison } from './compare.ts';
export { backfillFor, describeFound, discoverAt, type Reading } from './found.ts';
export { backtestPrometheus } from './prometheus.ts';
export { aboutAsJson, alarmsAsJson, headlines } from './summary.ts';
