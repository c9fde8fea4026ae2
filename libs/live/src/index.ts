export { listAlerts } from './alerts/alert-book.ts';
export { startOutbox } from './alerts/outbox.ts';
export { deleteTarget, listTargets, setTarget } from './alerts/targets.ts';
export { flushMonitor } from './ingest/batches.ts';
export { OverloadedError, Receiver } from './ingest/receiver.ts';
export {
  addIncident,
  confirmIncident,
  dismissIncident,
  getIncident,
  listIncidents,
} from './loop/incidents.ts';
export { getMonitor, listMonitors } from './monitor-status.ts';
export {
  changeMonitor,
  createMonitor,
  deleteMonitor,
  ensureDefaultMonitor,
  setShadow,
} from './monitors.ts';
export { listScores } from './scores.ts';
export { releaseLeases } from './scoring/lease.ts';
export { startScoring } from './scoring/supervisor.ts';
export { compareShadow } from './shadow.ts';
export { getCandidate, listCandidates, requestCandidate } from './loop/candidates.ts';
export { recordDataset } from './loop/recorded-dataset.ts';
export { startMonitorUpkeep } from './upkeep.ts';
