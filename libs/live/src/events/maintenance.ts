// Maintenance windows: a monitor goes on recording and scoring, and notifies nobody of new alerts.
import {
  InputError,
  NotFoundError,
  type Alert,
  type Maintenance,
  type MaintenanceRequest,
  type Page,
  type PageQuery,
} from '@forewarn/contracts';
import { findPage, type Queries, type Row } from '@forewarn/store';
import { listSome } from '@forewarn/telemetry';
import { findMonitor, lockMonitor } from '../monitors.ts';
import { knownServices } from './known-services.ts';

const toMaintenance = (row: Row.Maintenance): Maintenance => ({
  id: row.id,
  from: row.from.toISOString(),
  to: row.to.toISOString(),
  services: row.services,
  note: row.note,
  createdBy: row.createdBy,
  createdAt: row.createdAt.toISOString(),
});

/** A mistyped name would mute nothing. A service that is down may be named. */
async function checkServices(tx: Queries, name: string, services: string[]): Promise<void> {
  const known = await knownServices(tx, name);
  const unknown = services.find((service) => !known.includes(service));
  if (known.length > 0 && unknown !== undefined)
    throw new InputError(
      `monitor "${name}" has no service "${unknown}". It has ${listSome(known)}.`,
    );
}

export async function addMaintenance(
  tx: Queries,
  monitorName: string,
  { seconds, services = [], note, ...request }: MaintenanceRequest,
  createdBy: string,
): Promise<Maintenance> {
  await lockMonitor(tx, monitorName);
  await checkServices(tx, monitorName, services);
  const from = new Date(request.from ?? Date.now());
  const to = new Date(+from + 1000 * seconds);
  const data = { monitorName, from, to, services, note, createdBy };
  return toMaintenance(await tx.maintenance.create({ data }));
}

/** One that has not begun is removed. The time that any other took stays out of training. */
export async function endMaintenance(tx: Queries, monitorName: string, id: string): Promise<void> {
  await lockMonitor(tx, monitorName);
  const row = await tx.maintenance.findFirst({ where: { id, monitorName } });
  if (!row)
    throw new NotFoundError(
      `monitor "${monitorName}" has no maintenance window ${id}. See "forewarn monitor maintenance list ${monitorName}".`,
    );
  const now = new Date();
  if (row.from > now) await tx.maintenance.delete({ where: { id } });
  else if (row.to > now) await tx.maintenance.update({ where: { id }, data: { to: now } });
}

export async function listMaintenance(
  db: Queries,
  monitorName: string,
  query: PageQuery,
): Promise<Page<Maintenance>> {
  await findMonitor(db, monitorName);
  return findPage(
    'seq',
    query,
    (page) => db.maintenance.findMany({ ...page, where: { ...page.where, monitorName } }),
    toMaintenance,
  );
}

export async function maintenanceUnderWay(
  db: Queries,
  monitorName: string,
): Promise<Maintenance[]> {
  const now = new Date();
  const where = { monitorName, from: { lte: now }, to: { gt: now } };
  return (await db.maintenance.findMany({ where, orderBy: { seq: 'asc' } })).map(toMaintenance);
}

/** A failure of Forewarn's own is no part of anyone's maintenance. */
export const isMutedBy = (windows: Pick<Maintenance, 'services'>[], alert: Alert): boolean =>
  alert.kind !== 'scoring' &&
  windows.some(({ services }) => services.length === 0 || services.includes(alert.service ?? ''));
