export {
  createPrometheusClient,
  PartialResponseError,
  type Grid,
  type PrometheusClient,
} from './prometheus/client.ts';
export { resolveConnection, type PrometheusAccess } from './prometheus/connection.ts';
export { importPrometheus } from './prometheus/import.ts';
export { presetQueries } from './prometheus/presets.ts';
export { parseQueries, readCalls, readServiceSeries, type QuerySet } from './prometheus/queries.ts';
export { pullRcaEval } from './rcaeval.ts';
export { askedWaitMs, errorOfStatus, TransientError, withRetries } from './retry.ts';
