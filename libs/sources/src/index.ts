export {
  createPrometheusClient,
  PartialResponseError,
  type Grid,
  type PrometheusClient,
} from './prometheus/client.ts';
export { resolveConnection, type PrometheusAccess } from './prometheus/connection.ts';
export { graphLink } from './prometheus/graph-link.ts';
export { readHistory, type History } from './prometheus/history.ts';
export { importPrometheus } from './prometheus/import.ts';
export { findPastIncidents, type Slo } from './prometheus/past-incidents.ts';
export {
  isAutomatic,
  planQueries,
  requireSelection,
  type Plan,
  type Selection,
} from './prometheus/plan.ts';
export { formatQueries, parseQueries } from './prometheus/queries.ts';
export {
  callsAmong,
  readCalls,
  readServiceSeries,
  SCOPE_ADVICE,
} from './prometheus/read-series.ts';
export {
  isStanding,
  joinPeriods,
  readTeamAlerts,
  type TeamAlert,
} from './prometheus/team-alerts.ts';
export { pullRcaEval } from './rcaeval.ts';
export { askedWaitMs, errorOfStatus, TransientError, withRetries } from './retry.ts';
