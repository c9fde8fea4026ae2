import {
  InputError,
  NotFoundError,
  type Incident,
  type IncidentLabelRequest,
  type IncidentQuery,
  type IncidentRequest,
  type Page,
  type PageQuery,
} from '@forewarn/contracts';
import { listSome } from '@forewarn/dataset';
import { findPage, type Queries, type Row } from '@forewarn/store';
import { findMonitor } from '../monitors.ts';
import { readSteps, secondsOf, unpackStep } from '../steps.ts';

type Alarm = NonNullable<Incident['alarm']>;
type RaisedBy = Pick<Alarm, 'model' | 'version' | 'prediction'>;
type Label = Pick<Row.Incident, 'start' | 'failure' | 'end' | 'service' | 'fault' | 'note'>;

/** A named service must have telemetry this near to the incident's beginning. */
const NEAR_SECONDS = 300;

const iso = (date: Date | null): string | null => date?.toISOString() ?? null;

const toIncident = (row: Row.Incident): Incident => ({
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
  reviewedBy: row.reviewedBy,
  createdAt: row.createdAt.toISOString(),
});

async function findIncident(db: Queries, id: string): Promise<Row.Incident> {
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

function corrected(label: Label, given: IncidentLabelRequest, raisedAt: Date | null): Label {
  const time = (key: 'start' | 'failure' | 'end'): Date | null =>
    given[key] === undefined ? label[key] : given[key] === null ? null : new Date(given[key]);
  const [start, failure, end] = [time('start'), time('failure'), time('end')];
  if (!raisedAt && (!(start || failure) || !end))
    throw new InputError('an incident with no alarm needs its end, and its start or its failure.');
  const times = [start ?? (failure ? null : raisedAt), failure, end].filter((t) => t !== null);
  if (times.some((each, i) => each < (times[i - 1] ?? each)))
    throw new InputError(
      'the times are out of order. They run start (or the alarm), failure, end.',
    );
  const { service = label.service, fault = label.fault, note = label.note } = given;
  return { start, failure, end, service, fault, note };
}

/** A misspelt name would otherwise be found only when a dataset is made, perhaps on a schedule. */
async function requireRecorded(
  db: Queries,
  monitor: string,
  { service, start, failure }: Label,
  raisedAt: Date | null,
): Promise<void> {
  if (service === null) return;
  const at = secondsOf((raisedAt ?? start ?? failure)!);
  const seen = new Set<string>();
  for await (const content of readSteps(db, monitor, at - NEAR_SECONDS, at + NEAR_SECONDS)) {
    for (const [name] of unpackStep(content).values) seen.add(name);
    if (seen.has(service)) return;
  }
  if (seen.size > 0)
    throw new InputError(
      `monitor "${monitor}" recorded no service "${service}" at that time. It has ${listSome([...seen].toSorted())}.`,
    );
}

export async function addIncident(
  tx: Queries,
  { monitor, ...given }: IncidentRequest,
  reviewedBy: string,
): Promise<Incident> {
  await findMonitor(tx, monitor);
  const blank = { start: null, failure: null, end: null, service: null, fault: null, note: null };
  const label = corrected(blank, given, null);
  await requireRecorded(tx, monitor, label, null);
  return toIncident(
    await tx.incident.create({
      data: { monitorName: monitor, verdict: 'confirmed', reviewedBy, ...label },
    }),
  );
}

/** Also corrects one that is confirmed already. */
export async function confirmIncident(
  tx: Queries,
  id: string,
  given: IncidentLabelRequest,
  reviewedBy: string,
): Promise<Incident> {
  const row = await findIncident(tx, id);
  if (row.verdict !== 'confirmed')
    row.service ??= (row.raisedBy as RaisedBy | null)?.prediction.ranking[0]?.service ?? null;
  const data = {
    ...corrected(row, given, row.raisedAt),
    verdict: 'confirmed',
    reviewedBy,
  } as const;
  await requireRecorded(tx, row.monitorName, data, row.raisedAt);
  return toIncident(await tx.incident.update({ where: { id }, data }));
}

/** Its time then counts as healthy. */
export async function dismissIncident(
  tx: Queries,
  id: string,
  note: string | null | undefined,
  reviewedBy: string,
): Promise<Incident> {
  await findIncident(tx, id);
  const data = { verdict: 'dismissed', note, reviewedBy } as const;
  return toIncident(await tx.incident.update({ where: { id }, data }));
}
