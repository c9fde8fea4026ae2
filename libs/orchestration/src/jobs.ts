import {
  NotFoundError,
  STAGE_NAMES,
  type EpochReport,
  type Experiment,
  type Job,
  type JobDetail,
  type JobQuery,
  type Page,
  type StageName,
} from '@forewarn/contracts';
import { findPage, type Queries, type Row } from '@forewarn/store';
import { asItEnded, type Ending } from './endings.ts';
import { toLogEntry } from './logs.ts';

/** No reply shows these columns, so they are not read for one. */
const UNSHOWN = {
  config: true,
  needs: true,
  datasetArtifact: true,
  codeVersion: true,
  deaths: true,
  heartbeatAt: true,
  checkpoint: true,
} as const;

type ShownJob = Omit<Row.Job, keyof typeof UNSHOWN | 'seq'>;

export function toJob(row: ShownJob): Job {
  return {
    id: row.id,
    stage: row.stage as Job['stage'],
    status: row.status,
    attempt: row.attempt,
    worker: row.worker,
    progress: row.progress as Job['progress'],
    etaSeconds: row.status === 'running' ? row.etaSeconds : null,
    artifact: row.artifact,
    summary: row.summary,
    error: row.error,
    createdAt: row.createdAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    finishedAt: row.finishedAt?.toISOString() ?? null,
  };
}

/**
 * The stages of each experiment, in order. Trials share most of their jobs, so a row for each job is
 * far fewer than the row for each claim that Prisma's `include` would read and join.
 */
export async function readStages(
  db: Queries,
  experimentIds: string[],
): Promise<Map<string, Experiment['stages']>> {
  type Claims = Record<string, [reused: boolean, ending: Ending | null]>;
  const rows = await db.$queryRaw<(ShownJob & { claims: Claims })[]>`
    SELECT id, stage, status::text, attempt, worker, progress, "etaSeconds", artifact, summary,
      error, "createdAt", "startedAt", "finishedAt", claims
    FROM "Job" JOIN (
      SELECT "jobId" AS id, json_object_agg("experimentId", json_build_array(reused, ending)) AS claims
      FROM "Claim" WHERE "experimentId" = ANY(${experimentIds}::uuid[]) GROUP BY "jobId"
    ) claimed USING (id)
    ORDER BY array_position(${[...STAGE_NAMES]}::text[], stage)`;
  const stages = new Map(experimentIds.map((id): [string, Experiment['stages']] => [id, []]));
  for (const row of rows) {
    const job = { ...toJob(row), stage: row.stage as StageName, leftAt: null };
    for (const [id, [reused, ending]] of Object.entries(row.claims))
      stages.get(id)!.push(ending ? asItEnded({ ...job, reused }, ending) : { ...job, reused });
  }
  return stages;
}

export async function getJob(db: Queries, id: string): Promise<Job> {
  const row = await db.job.findUnique({ where: { id }, omit: UNSHOWN });
  if (!row)
    throw new NotFoundError(`there is no job ${id}. An experiment's stages give its job ids.`);
  return toJob(row);
}

export async function getJobDetail(db: Queries, id: string): Promise<JobDetail> {
  const job = await getJob(db, id);
  const entries = await db.logEntry.findMany({ where: { jobId: id }, orderBy: { seq: 'asc' } });
  return {
    ...job,
    curve: entries.filter(({ type }) => type === 'epoch').map(({ data }) => data as EpochReport),
    logs: entries.filter(({ type }) => type !== 'epoch').map(toLogEntry),
  };
}

export function listJobs(db: Queries, query: JobQuery): Promise<Page<Job>> {
  return findPage(
    'seq',
    query,
    (page) =>
      db.job.findMany({ ...page, where: { ...page.where, status: query.status }, omit: UNSHOWN }),
    (row) => toJob(row),
  );
}
