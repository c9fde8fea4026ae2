export { histogramQuantiles, type Bucket } from './aggregate/histogram.ts';
export { PERCENTILES } from './aggregate/service-series.ts';
export type { Coverage } from './coverage.ts';
export { readText } from './files/bytes.ts';
export { findFile, isModalityFolder, isTextLog, listCaseFiles } from './files/case-files.ts';
export { openCsv } from './files/csv.ts';
export { describeHour } from './files/local-clock.ts';
export { LATE, rowsOf, sliceTimeline, toTimeline, type Row, type Timeline } from './grid.ts';
export { groupOf, type KindGroup } from './kind-groups.ts';
export {
  isKnownKind,
  isRelease,
  kindOf,
  LATENCY_KINDS,
  limitedKind,
  LOG_KINDS,
  RELEASE_KIND,
  SPAN_KINDS,
  SPARSE_KINDS,
} from './kinds.ts';
export { mappingSchema, NO_MAPPING, type Mapping } from './mapping.ts';
export { Problems } from './problems.ts';
export {
  ANY_FAILED,
  EXPORTERS,
  OBJECT_LABELS,
  REPLICA_LABELS,
  type Exporter,
  type Matcher,
  type Signal,
} from './meaning/exporters.ts';
export { rollUpOf } from './meaning/meaning.ts';
export { parseMetricName, spellingsOf } from './meaning/metric-names.ts';
export { declaredUnit } from './meaning/units.ts';
export { isNonProduction } from './places/copies.ts';
export { placeLabelsOf, spellPart, withPlace } from './places/place.ts';
export { Places, type Sighting } from './places/places.ts';
export { rewritesFor, workloadOf, type Rewrite } from './pod-names.ts';
export { readCase, type ReadOptions, type ReadResult } from './read-case.ts';
export {
  inNameOrder,
  requireRoom,
  servicesOf,
  sliceRecording,
  type Call,
  type Channel,
  type Recording,
  type Series,
  type SeriesKey,
} from './recording.ts';
export { isTimed, type LogLine, type Span } from './records.ts';
export { isRecordedAt, withReleases, type Release } from './releases.ts';
export {
  fieldKey,
  listSome,
  SERVICE_FIELDS,
  serviceNamer,
  serviceOfLabels,
  type NameOf,
  type Naming,
} from './service-names.ts';
export { countRareLines, fitUsualTemplates } from './templates.ts';
export { formatTime, parseTimes, timeReader } from './times.ts';
export { Assembler, stateAfter, type AssemblerState } from './stream/assembler.ts';
export { ExampleTraces, type ExampleTrace } from './stream/example-traces.ts';
export { isClockCorrected } from './stream/clock-correction.ts';
export {
  batchWriter,
  recordsWithin,
  type Batch,
  type BatchWriter,
  type Refusal,
} from './stream/batch.ts';
export { toRecordedPrecision } from './stream/precision.ts';
export { RECORDED_FILE, RecordingBuilder, type RecordedStep } from './stream/recorded.ts';
export {
  decodeOtlpRequest,
  encodeOtlpRefusal,
  encodeOtlpReply,
  type OtlpEncoding,
} from './wire/otlp-http.ts';
export { otlpMessage } from './wire/otlp-protobuf.ts';
