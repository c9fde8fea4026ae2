export { withDiscoveredStep } from './scoring/prometheus-reader.ts';
export { listAlerts } from './alerts/alert-book.ts';
export { startOutbox } from './alerts/outbox.ts';
export { deleteTarget, listTargets, resumeTarget, setTarget } from './alerts/targets.ts';
export { testTarget } from './alerts/test-message.ts';
export { acceptAsNormal } from './events/acceptances.ts';
export { addMaintenance, endMaintenance, listMaintenance } from './events/maintenance.ts';
export { addRelease, listReleases } from './events/releases.ts';
export { flushMonitor } from './ingest/batches.ts';
export { OverloadedError, Receiver } from './ingest/receiver.ts';
export { retireService } from './health/retirements.ts';
export { getIncident, listIncidents, suspectOf } from './incidents/incidents.ts';
export { addIncident, confirmIncident, dismissIncident } from './incidents/verdicts.ts';
export { LEAD_IN_SECONDS, RUN_UP_SECONDS, spanOf } from './incidents/span.ts';
export { getMonitor, listMonitors } from './monitor-status.ts';
export {
  changeMonitor,
  createMonitor,
  deleteMonitor,
  ensureDefaultMonitor,
  findMonitor,
  lockMonitor,
  setShadow,
  storedSettings,
  type StoredSettings,
} from './monitors.ts';
export { clearDeleted, startClearing } from './clearing.ts';
export { recordedPeriods, type RecordedPeriod } from './recording/periods.ts';
export { readSteps } from './recording/read-steps.ts';
export { RecordingReader } from './recording/reader.ts';
export { BLOCK_SCORES, scoreBlockOf, type StoredScore } from './recording/score-blocks.ts';
export { stepBlockOf } from './recording/step-blocks.ts';
export { applyRetention, startRetention } from './retention.ts';
export { listScores } from './scores.ts';
export { releaseLeases } from './scoring/lease.ts';
export { startScoring } from './scoring/supervisor.ts';
export { compareShadow } from './shadow.ts';
export { packStep, secondsOf } from './steps.ts';
