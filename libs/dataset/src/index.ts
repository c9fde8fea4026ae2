export { unpackArchive, type ArchiveLimits } from './archive.ts';
export {
  hasFailure,
  healthyPart,
  isForFitting,
  type Case,
  type Dependency,
  type Incident,
  type IncidentLabel,
} from './case.ts';
export {
  firstTime,
  lastTime,
  neededLeadInSeconds,
  periodThrough,
  planCases,
  spansOf,
  type IncidentSpan,
  type Period,
} from './case-plan.ts';
export {
  hasService,
  labelDataset,
  requireEnoughCases,
  requireFineEnough,
  requireFailures,
  type Dataset,
} from './dataset.ts';
export { distinctCalls, readDependencies } from './dependencies-file.ts';
export { dropValues } from './drop-values.ts';
export { findEntry, listSome } from './entry.ts';
export { estimateOnset } from './onset.ts';
export { MIN_INCIDENTS } from './split.ts';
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
export { readIncidents } from './incidents-file.ts';
export { fitLimits } from './failure-rule.ts';
export { indicatorReader, isStated, violates, type Indicators, type Limits } from './indicators.ts';
export { failureFinder } from './label.ts';
export { describeIncident, inspectDataset } from './inspect.ts';
export { locateCase, sliceCase, type CaseFiles } from './read-one-case.ts';
export { viewCase, type CaseView } from './view-case.ts';
export { namerFor, readDatasetFiles } from './read.ts';
export { warmUpSeconds } from './sampling-plan.ts';
export { namesWithin, pooledCase } from './systems.ts';
export { failsWithin } from './window-label.ts';
export { activityReader, decisionOf, windowsOf, type Decision } from './windows.ts';
export { readMapping } from './mapping-file.ts';
export { fitExpected, missingFrom } from './missing.ts';
export { windowSeries } from './window-series.ts';
export { unwrap } from './wrapping-folder.ts';
