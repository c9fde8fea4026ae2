export { unpackArchive, type ArchiveLimits } from './archive.ts';
export {
  hasFailure,
  healthyPart,
  isForFitting,
  ownPart,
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
  requireFailures,
  type Dataset,
} from './dataset.ts';
export { distinctCalls, readDependencies } from './dependencies-file.ts';
export { dropValues } from './drop-values.ts';
export { findEntry, inferEntry, isTimedKind } from './entry.ts';
export { estimateOnset } from './onset.ts';
export { MIN_INCIDENTS } from './split.ts';
export { readIncidents } from './incidents-file.ts';
export { fitLimits } from './failure-rule.ts';
export {
  indicatorReader,
  isStated,
  violates,
  type IndicatorReader,
  type Indicators,
  type Limits,
} from './indicators.ts';
export { failureFinder } from './label.ts';
export { describeIncident, inspectDataset } from './inspect.ts';
export { locateCase, sliceCase, type CaseFiles } from './read-one-case.ts';
export { viewCase, type CaseView } from './view-case.ts';
export { readDatasetFiles, withFolds } from './read.ts';
export { ReleaseLists, withNearbyReleases } from './releases-file.ts';
export { namerFor } from './service-namer.ts';
export { namesWithin, qualifiedCalls, pooledCase } from './systems.ts';
export { failsWithin } from './window-label.ts';
export { readMapping } from './mapping-file.ts';
export { unwrap } from './wrapping-folder.ts';
