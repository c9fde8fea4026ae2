import type { Monitor, Page, PageQuery } from '@forewarn/contracts';
import { findPage, type Prisma, type Queries } from '@forewarn/store';
import { firingAlerts } from './alerts/alert-book.ts';
import { maintenanceUnderWay } from './events/maintenance.ts';
import { problemsOf } from './health/watch.ts';
import { findMonitor, storedSettings, type StoredSettings } from './monitors.ts';
import { latestScore } from './scores.ts';
import { shownAddress } from './scoring/prometheus-reader.ts';
import { parseMonitorState, type MonitorState } from './scoring/monitor-state.ts';
import { findStaleness } from './staleness.ts';

/** A scorer commits every few seconds, even when nothing happens. */
const STALE_MS = 30_000;
const STILL_CLEARING = 'it starts once the recording of the deleted monitor with its name is gone';

const include = { model: { select: { productionStack: true } } } as const;
type StatusRow = Prisma.MonitorGetPayload<{ include: typeof include }>;

function withoutCredentials(source: StoredSettings['source']): Monitor['source'] {
  if (source.kind === 'otlp') return source;
  const {
    token: _token,
    user: _user,
    password: _password,
    headers: _headers,
    ca: _ca,
    ...shown
  } = source;
  return { ...shown, url: shownAddress(source) };
}

/** One monitor's unreadable state must not hide the others. Its scorer reports the cause. */
function readState({ progress }: StatusRow): MonitorState {
  try {
    return parseMonitorState(progress);
  } catch {
    return parseMonitorState(null);
  }
}

async function toMonitor(db: Queries, row: StatusRow): Promise<Monitor> {
  const settings = storedSettings(row.settings);
  const state = readState(row);
  const { heardSeconds, counts } = state.intake;
  const productionVersion = row.model?.productionStack.at(-1) ?? null;
  const latest = row.clearingSince ? null : await latestScore(db, row.name);
  const system = row.inUse as Omit<NonNullable<Monitor['inUse']>, 'stepSeconds'> | null;
  const isLeased = row.leaseUntil !== null && row.leaseUntil > new Date();

  const health = problemsOf(state.health);
  // A scorer that has stopped saves nothing, and its supervisor only raises the alert.
  const crash = (await firingAlerts(db, row.name)).find(({ kind }) => kind === 'scoring');
  if (crash && !health.some(({ kind }) => kind === 'scoring'))
    health.push({ kind: 'scoring', message: crash.summary.slice(`${row.name}: `.length) });
  if (row.clearingSince) health.push({ kind: 'scoring', message: STILL_CLEARING });
  const isStale = Date.now() - (row.committedAt ?? row.createdAt).getTime() > STALE_MS;
  const isInUse = Boolean(row.progress || row.modelName) || settings.source.kind !== 'otlp';
  if (isStale && isInUse && !health.some(({ kind }) => kind === 'scoring'))
    health.push({ kind: 'scoring', message: 'no worker is scoring it' });
  const outage = health.find(({ kind }) => kind === 'silent' || kind === 'scoring');
  const staleness = latest && (await findStaleness(db, row, state, latest));
  const current = (): Pick<Monitor, 'state' | 'reason'> => {
    if (outage) return { state: 'unknown', reason: outage.message };
    if (!latest) return { state: 'unknown', reason: 'nothing scored yet' };
    if (staleness) return { state: 'unknown', reason: staleness };
    return { state: latest.state, reason: latest.reason ?? null };
  };

  return {
    name: row.name,
    ...settings,
    model: row.modelName,
    source: withoutCredentials(settings.source),
    productionVersion,
    shadowVersion: row.shadowVersion,
    inUse: system && { ...system, stepSeconds: state.intake.stepSeconds ?? settings.stepSeconds },
    ...current(),
    health,
    maintenance: await maintenanceUnderWay(db, row.name),
    retired: state.health.services.retired,
    latest,
    closedUntil: row.closedUntil?.toISOString() ?? null,
    heardAt: heardSeconds ? new Date(heardSeconds * 1000).toISOString() : null,
    counts,
    worker: isLeased ? row.leaseHolder : null,
    createdAt: row.createdAt.toISOString(),
  };
}

export async function getMonitor(db: Queries, name: string): Promise<Monitor> {
  await findMonitor(db, name);
  return toMonitor(db, await db.monitor.findUniqueOrThrow({ where: { name }, include }));
}

export async function listMonitors(db: Queries, query: PageQuery): Promise<Page<Monitor>> {
  const { items, next } = await findPage(
    'seq',
    query,
    (page) => db.monitor.findMany({ ...page, where: { ...page.where, deleted: false }, include }),
    (row) => toMonitor(db, row),
  );
  return { items: await Promise.all(items), next };
}
