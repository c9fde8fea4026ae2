export { spreadOf } from './baseline.ts';
export { layoutOf, type FeatureLayout } from './feature-layout.ts';
export {
  channelKey,
  featureSchemaSchema,
  fitFeatureSchema,
  marking,
  refitTypical,
  type FeatureSchema,
} from './feature-schema.ts';
export {
  featureStep,
  FLOOR_SHARE,
  initialFeatureState,
  MAX_LOG_RATIO,
  type FeatureState,
  type Frame,
  type Window,
} from './features.ts';
export { fitExpected, missingFrom } from './missing.ts';
export {
  planSampling,
  requireFineEnough,
  warmUpSeconds,
  type SamplingPlan,
} from './sampling-plan.ts';
export { windowSeries } from './window-series.ts';
export { activityReader, decisionOf, windowsOf, type Decision } from './windows.ts';
