import {
  alertSchema,
  alertTargetSchema,
  maintenanceSchema,
  monitorSchema,
  recordedSeriesSchema,
  releaseSchema,
  scoreSchema,
  shadowComparisonSchema,
  type Alert,
  type AlertQuery,
  type AlertTarget,
  type AlertTargetRequest,
  type Maintenance,
  type MaintenanceRequest,
  type Monitor,
  type MonitorChange,
  type MonitorRequest,
  type RecordedSeries,
  type Release,
  type ReleaseRequest,
  type Score,
  type ScoreQuery,
  type SeriesQuery,
  type ShadowComparison,
} from '@forewarn/contracts';
import { withQuery, type Newest, type Transport } from './transport.ts';

export interface MonitorCalls {
  createMonitor(request: MonitorRequest): Promise<Monitor>;
  /** What `change` leaves out stays as it is. */
  changeMonitor(monitor: string, change: MonitorChange): Promise<Monitor>;
  deleteMonitor(monitor: string): Promise<void>;
  listMonitors(): Promise<Monitor[]>;
  getMonitor(monitor: string): Promise<Monitor>;
  /** Has the steps that were sent in full closed, with no wait for late data. `closedUntil` shows when. */
  flushMonitor(monitor: string): Promise<void>;
  /** Stops missing a service that was removed, until it reports again. */
  retireService(monitor: string, service: string): Promise<void>;
  /** Takes what these services, or all, are doing now for normal, from the next step on. */
  acceptAsNormal(monitor: string, services?: string[]): Promise<void>;
  addRelease(monitor: string, release: ReleaseRequest): Promise<Release>;
  listReleases(monitor: string, query?: Newest): Promise<Release[]>;
  /** Alerts that begin in the window notify nobody, unless they outlast it. */
  addMaintenance(monitor: string, window: MaintenanceRequest): Promise<Maintenance>;
  /** Ends a window now, or cancels one that has not begun. */
  endMaintenance(monitor: string, id: string): Promise<void>;
  listMaintenance(monitor: string): Promise<Maintenance[]>;
  listScores(monitor: string, query?: ScoreQuery & Newest): Promise<Score[]>;
  getSeries(monitor: string, query: SeriesQuery): Promise<RecordedSeries>;
  /** Null stops it. */
  setShadow(monitor: string, version: number | null): Promise<Monitor>;
  compareShadow(monitor: string): Promise<ShadowComparison>;
  setAlertTarget(name: string, target: AlertTargetRequest): Promise<AlertTarget>;
  /** Sends it an alert that resolves by itself, and throws unless it accepts that. */
  testAlertTarget(name: string): Promise<AlertTarget>;
  /** Sends to it again after a restore. */
  resumeAlertTarget(name: string): Promise<AlertTarget>;
  deleteAlertTarget(name: string): Promise<void>;
  listAlertTargets(): Promise<AlertTarget[]>;
  listAlerts(query?: AlertQuery): Promise<Alert[]>;
}

export const monitorPath = (monitor: string): string => `/monitors/${encodeURIComponent(monitor)}`;
const targetPath = (name: string): string => `/alert-targets/${encodeURIComponent(name)}`;
const sending = (method: string, body: object): RequestInit => ({
  method,
  body: JSON.stringify(body),
});

export function monitorCalls({ send, call, post, remove, list }: Transport): MonitorCalls {
  return {
    createMonitor: (request) => post(monitorSchema, '/monitors', request),
    changeMonitor: (monitor, change) =>
      call(monitorSchema, monitorPath(monitor), sending('PATCH', change)),
    deleteMonitor: (monitor) => remove(monitorPath(monitor)),
    listMonitors: () => list(monitorSchema, '/monitors'),
    getMonitor: (monitor) => call(monitorSchema, monitorPath(monitor)),
    async flushMonitor(monitor) {
      await send(`${monitorPath(monitor)}/flush`, { method: 'POST' });
    },
    async retireService(monitor, service) {
      await send(`${monitorPath(monitor)}/retirements`, sending('POST', { service }));
    },
    async acceptAsNormal(monitor, services) {
      await send(`${monitorPath(monitor)}/acceptances`, sending('POST', { services }));
    },
    addRelease: (monitor, release) =>
      post(releaseSchema, `${monitorPath(monitor)}/releases`, release),
    listReleases: (monitor, query) =>
      list(releaseSchema, `${monitorPath(monitor)}/releases`, query),
    addMaintenance: (monitor, window) =>
      post(maintenanceSchema, `${monitorPath(monitor)}/maintenance`, window),
    endMaintenance: (monitor, id) =>
      remove(`${monitorPath(monitor)}/maintenance/${encodeURIComponent(id)}`),
    listMaintenance: (monitor) => list(maintenanceSchema, `${monitorPath(monitor)}/maintenance`),
    listScores: (monitor, query) => list(scoreSchema, `${monitorPath(monitor)}/scores`, query),
    getSeries: (monitor, query) =>
      call(recordedSeriesSchema, withQuery(`${monitorPath(monitor)}/series`, query)),
    setShadow: (monitor, version) =>
      call(monitorSchema, `${monitorPath(monitor)}/shadow`, sending('PUT', { version })),
    compareShadow: (monitor) => call(shadowComparisonSchema, `${monitorPath(monitor)}/shadow`),
    setAlertTarget: (name, target) =>
      call(alertTargetSchema, targetPath(name), sending('PUT', target)),
    testAlertTarget: (name) => post(alertTargetSchema, `${targetPath(name)}/test`, {}),
    resumeAlertTarget: (name) => post(alertTargetSchema, `${targetPath(name)}/resume`, {}),
    deleteAlertTarget: (name) => remove(targetPath(name)),
    listAlertTargets: () => list(alertTargetSchema, '/alert-targets'),
    listAlerts: (query) => list(alertSchema, '/alerts', query),
  };
}
