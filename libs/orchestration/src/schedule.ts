import { TASK_NAMES } from '@forewarn/contracts';
import { Prisma, type Queries } from '@forewarn/store';
import { keepEndings } from './endings.ts';
import { logExperiments, logJobs, type LoggedExperiment, type LoggedJob } from './logs.ts';

const SCHEDULE_LOCK = 0x46_57_53_43;

export const UNFINISHED = { status: { in: ['queued', 'running'] as ('queued' | 'running')[] } };

/** The claims of unfinished experiments, as `c` and `e`. */
const LIVE_CLAIMS = Prisma.sql`"Experiment" e
  JOIN "Claim" c ON c."experimentId" = e.id AND e.status IN ('queued', 'running')`;
const IS_TASK = Prisma.sql`j.stage IN (${Prisma.join(TASK_NAMES)})`;

/**
 * Waits until `tx` is the only transaction that changes sweeps, experiments, jobs or logs. They take
 * turns so that an experiment submitted while a shared job ends cannot miss it.
 */
export async function lockSchedule(tx: Queries): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(${SCHEDULE_LOCK})`;
}

/** Makes a change to experiments or jobs inside the transaction `tx`, with all that follows from it. */
export async function reschedule<T>(tx: Queries, change: () => Promise<T>): Promise<T> {
  await lockSchedule(tx);
  const result = await change();
  await updateExperiments(tx);
  await cancelUnclaimedJobs(tx);
  await queueReadyJobs(tx);
  return result;
}

/** What made a job fail may have been put right, so asking for it again runs it again. */
export async function reviveJobs(tx: Queries, where: Prisma.JobWhereInput): Promise<void> {
  await tx.job.updateMany({
    where: { ...where, status: { in: ['failed', 'cancelled'] } },
    data: { status: 'waiting', deaths: 0, error: null, progress: Prisma.DbNull, finishedAt: null },
  });
}

/** An experiment follows the one of its jobs that says most: a failure, the last stage, or a start. */
async function updateExperiments(tx: Queries): Promise<void> {
  const changed = await tx.$queryRaw<LoggedExperiment[]>`
    UPDATE "Experiment" SET
      status = decisive.status::text::"ExperimentStatus",
      error = CASE decisive.status WHEN 'failed' THEN decisive.stage || ': ' || decisive.error END,
      metrics = CASE decisive.status WHEN 'succeeded' THEN decisive.summary END,
      "finishedAt" = CASE WHEN decisive.status <> 'running' THEN now() END
    FROM (
      SELECT DISTINCT ON (e.id) e.id, j.status, j.stage, j.error, j.summary
      FROM ${LIVE_CLAIMS} JOIN "Job" j ON j.id = c."jobId"
      WHERE NOT e.held AND (j.status = 'failed'
        OR j.status = 'succeeded' AND j.stage = 'evaluate' AND NOT e."onProbation"
        OR j.status = 'running' AND e.status = 'queued')
      ORDER BY e.id, j.status DESC) decisive
    WHERE "Experiment".id = decisive.id
    RETURNING "Experiment".id, "Experiment".status::text, "Experiment".error`;
  await logExperiments(tx, changed);
  await keepEndings(
    tx,
    changed.filter(({ status }) => status === 'failed'),
  );
}

/** A running job's worker finds out at its next heartbeat. The job keeps its checkpoint. */
async function cancelUnclaimedJobs(tx: Queries): Promise<void> {
  const cancelled = await tx.$queryRaw<LoggedJob[]>`
    UPDATE "Job" j SET status = 'cancelled', "finishedAt" = now()
    WHERE j.status IN ('waiting', 'queued', 'running') AND NOT ${IS_TASK}
      AND j.id NOT IN (SELECT c."jobId" FROM ${LIVE_CLAIMS})
    RETURNING id, stage, status::text, attempt`;
  const begun = cancelled.filter((job) => job.attempt > 0);
  await logJobs(tx, begun, 'stopped, since no experiment needs it');
}

async function queueReadyJobs(tx: Queries): Promise<void> {
  await tx.$executeRaw`
    UPDATE "Job" j SET status = 'queued'
    WHERE j.status = 'waiting'
      AND (${IS_TASK} OR j.id IN (SELECT c."jobId" FROM ${LIVE_CLAIMS} WHERE NOT e.held))
      AND NOT EXISTS (
        SELECT FROM "Job" need WHERE need.id = ANY (j.needs) AND need.status <> 'succeeded')`;
}

export interface Offer {
  id: string;
  stage: string;
  attempt: number;
  /** Null if an experiment outside any sweep needs the job, or it is a task. */
  sweepId: string | null;
}

/**
 * The queued jobs that workers may take now. A sweep offers one at a time, and the next when that
 * is taken, so sweeps take turns however many trials each has. Jobs that had begun come first.
 */
export async function jobsOnOffer(db: Queries): Promise<Offer[]> {
  const wanted = await db.$queryRaw<Offer[]>`
    SELECT j.id, j.stage, j.attempt, e."sweepId"
    FROM "Job" j LEFT JOIN (${LIVE_CLAIMS} AND NOT e.held) ON c."jobId" = j.id
    WHERE j.status = 'queued'
    ORDER BY j.attempt = 0, j.seq, e."sweepId" NULLS FIRST`;
  const firstInLine = new Map<string, Offer>();
  for (const offer of wanted) {
    const line = offer.sweepId ?? offer.id;
    if (!firstInLine.has(line)) firstInLine.set(line, offer);
  }
  return [...firstInLine.values()];
}
