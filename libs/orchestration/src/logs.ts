// Entries are written with the change they tell of, and only by the transaction whose turn it is.
// So their ids rise in the order of commits, and a reader that resumes after one misses none.
import type { Experiment, LogEntry, Page, PageQuery } from '@forewarn/contracts';
import { findPage, type Prisma, type Queries, type Row } from '@forewarn/store';

export type LoggedJob = Pick<Row.Job, 'id' | 'stage' | 'status' | 'attempt'>;
export type LoggedExperiment = Pick<Row.Experiment, 'id' | 'status' | 'error'>;

export async function logJobs(tx: Queries, jobs: LoggedJob[], message: string): Promise<void> {
  if (jobs.length === 0) return;
  await tx.logEntry.createMany({
    data: jobs.map(({ id, stage, status, attempt }) => ({
      jobId: id,
      type: 'job',
      message: `${stage}: ${message}`,
      data: { job: id, stage, status, attempt },
    })),
  });
}

/** Logs that each experiment now has its status. */
export async function logExperiments(tx: Queries, experiments: LoggedExperiment[]): Promise<void> {
  if (experiments.length === 0) return;
  await tx.logEntry.createMany({
    data: experiments.map(({ id, status, error }) => ({
      experimentId: id,
      type: 'experiment',
      message: error ? `${status} in ${error}` : status,
      data: { status },
    })),
  });
}

export async function logSweep(
  tx: Queries,
  sweepId: string,
  entry: { type: 'trial' | 'sweep'; message: string; data: Prisma.InputJsonObject },
): Promise<void> {
  await tx.logEntry.createMany({ data: { sweepId, ...entry } });
}

/** Which entries make up a log. */
export type Log = Prisma.LogEntryWhereInput;

/** It includes all that the experiment's jobs logged, also before it came to share them. */
export const experimentLog = ({ id, stages }: Experiment): Log => ({
  OR: [
    { experimentId: id },
    ...stages.map((job) => ({ jobId: job.id, seq: { lte: job.leftAt?.logId } })),
  ],
});

export const sweepLog = ({ id }: { id: string }): Log => ({ sweepId: id });

export function toLogEntry({ seq, at, type, message, data }: Row.LogEntry): LogEntry {
  return { id: seq, at: at.toISOString(), type, message, data } as LogEntry;
}

export function listLog(db: Queries, log: Log, query: PageQuery): Promise<Page<LogEntry>> {
  return findPage(
    'seq',
    query,
    (page) => db.logEntry.findMany({ ...page, where: { ...page.where, ...log } }),
    toLogEntry,
  );
}

/** Oldest first. */
export async function readLogAfter(db: Queries, log: Log, id: number): Promise<LogEntry[]> {
  const where = { ...log, seq: { gt: id } };
  return (await db.logEntry.findMany({ where, orderBy: { seq: 'asc' } })).map(toLogEntry);
}
