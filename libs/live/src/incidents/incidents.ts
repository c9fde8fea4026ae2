import {
  NotFoundError,
  type Incident,
  type IncidentQuery,
  type Page,
  type PageQuery,
} from '@forewarn/contracts';
import { findPage, type Queries, type Row } from '@forewarn/store';
import { findMonitor } from '../monitors.ts';

type Alarm = NonNullable<Incident['alarm']>;
type RaisedBy = Pick<Alarm, 'model' | 'version' | 'prediction'>;

export const suspectOf = (row: Row.Incident): string | null =>
  (row.raisedBy as RaisedBy | null)?.prediction.ranking[0]?.service ?? null;

const iso = (date: Date | null): string | null => date?.toISOString() ?? null;

export const toIncident = (row: Row.Incident): Incident => ({
  id: row.id,
  monitor: row.monitorName,
  verdict: row.verdict,
  alarm: row.raisedAt && {
    raisedAt: row.raisedAt.toISOString(),
    criticalAt: iso(row.criticalAt),
    resolvedAt: iso(row.resolvedAt),
    ...(row.raisedBy as RaisedBy),
  },
  start: iso(row.start),
  failure: iso(row.failure),
  end: iso(row.end),
  service: row.service,
  fault: row.fault,
  note: row.note,
  noteBy: row.noteBy,
  reviewedBy: row.reviewedBy,
  revision: row.revision,
  createdAt: row.createdAt.toISOString(),
});

export async function findIncident(db: Queries, id: string): Promise<Row.Incident> {
  const row = await db.incident.findUnique({ where: { id } });
  if (row) return row;
  throw new NotFoundError(`there is no incident ${id}. See "forewarn incident list".`);
}

export const getIncident = async (db: Queries, id: string): Promise<Incident> =>
  toIncident(await findIncident(db, id));

export async function listIncidents(
  db: Queries,
  query: IncidentQuery & PageQuery,
): Promise<Page<Incident>> {
  if (query.monitor) await findMonitor(db, query.monitor);
  const where = { monitorName: query.monitor, verdict: query.verdict };
  return findPage(
    'seq',
    query,
    (page) => db.incident.findMany({ ...page, where: { ...page.where, ...where } }),
    toIncident,
  );
}
