export { forNewSystem, forSystem, isSameSystem, openingEndSeconds, recognise } from './adapt.ts';
export {
  alarmTiming,
  applyPolicy,
  calibrationSchema,
  initialPolicyState,
  policyStep,
  type Calibration,
  type PolicyStep,
} from './alarm-policy.ts';
export { alarmSchema, isPaging, newAlarm, newFault, type Alarm, type Fault } from './alarm.ts';
export { calibrate, NoHealthyTime, type SevereFaults } from './calibrate.ts';
export {
  parseModelFile,
  readEvaluation,
  readMetrics,
  serialiseModel,
  withFittedCases,
  type CaseRecord,
  type TrainedModel,
} from './model-file.ts';
export {
  initialObserverState,
  observe,
  type Observation,
  type Observer,
  type ObserverState,
} from './observe.ts';
export { openCase, readOptionsOf, type SystemChoice } from './open-case.ts';
export { signalReader, type SignalReader, type Signals } from './ranking.ts';
export { loadScorer, type Scorer } from './scorer.ts';
export {
  acceptAsNormal,
  forgetModel,
  inheritAlarm,
  initialStreamState,
  memoryLayoutOf,
  STREAM_STATE_VERSION,
  streamStep,
  type StreamState,
  type StreamStep,
} from './stream.ts';
export { atStep } from '@forewarn/features';
export { withSeenSystem } from './seen-system.ts';
export { withSettings, type Settings } from './settings.ts';
export { STARTER, starterFile, starterPath } from './starter.ts';
