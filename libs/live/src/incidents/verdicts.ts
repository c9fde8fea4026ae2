// What people say of an incident.
import {
  ConflictError,
  type Dismissal,
  type Incident,
  type IncidentLabelRequest,
  type IncidentRequest,
} from '@forewarn/contracts';
import type { Queries, Row } from '@forewarn/store';
import { findMonitor } from '../monitors.ts';
import { checkRecorded } from '../recorded-service.ts';
import { secondsOf } from '../steps.ts';
import { findIncident, suspectOf, toIncident } from './incidents.ts';
import { requireFittingTimes } from './verdict-times.ts';

type Label = Pick<Row.Incident, 'start' | 'failure' | 'end' | 'service' | 'fault'>;

function corrected(label: Label, given: IncidentLabelRequest): Label {
  const time = (key: 'start' | 'failure' | 'end'): Date | null =>
    given[key] === undefined ? label[key] : given[key] === null ? null : new Date(given[key]);
  const { service = label.service, fault = label.fault } = given;
  return { start: time('start'), failure: time('failure'), end: time('end'), service, fault };
}

/** A misspelt name would otherwise be found only when a dataset is made, perhaps on a schedule. */
async function requireRecorded(
  db: Queries,
  monitor: string,
  { service, start, failure }: Label,
  raisedAt: Date | null,
): Promise<void> {
  if (service === null) return;
  await checkRecorded(db, monitor, service, secondsOf((raisedAt ?? start ?? failure)!));
}

const noteBy = (author: string, note: string | null): Pick<Row.Incident, 'note' | 'noteBy'> => ({
  note,
  noteBy: note === null ? null : author,
});

export async function addIncident(
  tx: Queries,
  { monitor, ...given }: IncidentRequest,
  reviewedBy: string,
): Promise<Incident> {
  await findMonitor(tx, monitor);
  const blank = { start: null, failure: null, end: null, service: null, fault: null };
  const label = corrected(blank, given);
  const noAlarm = { ...blank, monitorName: monitor, raisedAt: null, resolvedAt: null };
  await requireFittingTimes(tx, noAlarm, label);
  await requireRecorded(tx, monitor, label, null);
  const verdict = { verdict: 'confirmed', reviewedBy, revision: 1 } as const;
  const note = noteBy(reviewedBy, given.note ?? null);
  return toIncident(
    await tx.incident.create({ data: { monitorName: monitor, ...verdict, ...label, ...note } }),
  );
}

/** Someone who names no revision has not shown that they saw another person's verdict. */
function requireSeen(row: Row.Incident, revision: number | undefined, actor: string): void {
  const isOthers = row.reviewedBy !== null && row.reviewedBy !== actor;
  if (revision === undefined ? !isOthers : revision === row.revision) return;
  const news = row.reviewedBy ? `was ${row.verdict} by ${row.reviewedBy}` : 'has changed';
  throw new ConflictError(
    `incident ${row.id} ${news}. Look at it again. To replace its verdict, give its revision, ${row.revision}.`,
  );
}

async function giveVerdict(
  tx: Queries,
  row: Row.Incident,
  change: Pick<Row.Incident, 'verdict'> & Partial<Label>,
  { note = row.note, revision }: Dismissal,
  reviewedBy: string,
): Promise<Incident> {
  requireSeen(row, revision, reviewedBy);
  const data = { ...change, ...(note !== row.note && noteBy(reviewedBy, note)), reviewedBy };
  const { id } = row;
  // Of two verdicts at the same moment, the second finds another revision.
  const { count } = await tx.incident.updateMany({
    where: { id, revision: row.revision },
    data: { ...data, revision: row.revision + 1 },
  });
  const now = await findIncident(tx, id);
  if (count === 0) requireSeen(now, row.revision, reviewedBy);
  return toIncident(now);
}

/** Also corrects one that is confirmed already. */
export async function confirmIncident(
  tx: Queries,
  id: string,
  given: IncidentLabelRequest,
  reviewedBy: string,
): Promise<Incident> {
  const row = await findIncident(tx, id);
  const service = row.verdict === 'confirmed' ? row.service : (row.service ?? suspectOf(row));
  const label = corrected({ ...row, service }, given);
  await requireFittingTimes(tx, row, label);
  await requireRecorded(tx, row.monitorName, label, row.raisedAt);
  return giveVerdict(tx, row, { verdict: 'confirmed', ...label }, given, reviewedBy);
}

/** Its time then counts as healthy. */
export async function dismissIncident(
  tx: Queries,
  id: string,
  given: Dismissal,
  reviewedBy: string,
): Promise<Incident> {
  return giveVerdict(tx, await findIncident(tx, id), { verdict: 'dismissed' }, given, reviewedBy);
}
