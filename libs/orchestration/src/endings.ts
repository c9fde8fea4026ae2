// An experiment that fails or is stopped leaves jobs unfinished, and another may take them further.
// So its claims keep those jobs as they stood, until it is retried.
import type { Experiment } from '@forewarn/contracts';
import { Prisma, type Queries } from '@forewarn/store';

type Stage = Experiment['stages'][number];

/** Its times are as Postgres writes them in JSON. */
export type Ending = Pick<
  Stage,
  'status' | 'attempt' | 'worker' | 'progress' | 'error' | 'startedAt' | 'finishedAt' | 'leftAt'
>;

export async function keepEndings(tx: Queries, experiments: { id: string }[]): Promise<void> {
  if (experiments.length === 0) return;
  await tx.$executeRaw`
    UPDATE "Claim" c SET ending = json_build_object(
      'status', CASE j.status WHEN 'failed' THEN 'failed' ELSE 'cancelled' END,
      'attempt', j.attempt, 'worker', j.worker, 'progress', j.progress, 'error', j.error,
      'startedAt', j."startedAt", 'finishedAt', coalesce(j."finishedAt", now()),
      'leftAt', (
        SELECT json_build_object('logId', coalesce(max(seq), 0), 'epoch', coalesce(max(epoch), 0))
        FROM "LogEntry" WHERE "jobId" = j.id))
    FROM "Job" j
    WHERE j.id = c."jobId" AND j.status <> 'succeeded'
      AND c."experimentId" = ANY(${experiments.map(({ id }) => id)}::uuid[])`;
}

export async function forgetEndings(
  tx: Queries,
  experiment: Prisma.ExperimentWhereInput,
): Promise<void> {
  await tx.claim.updateMany({ where: { experiment }, data: { ending: Prisma.DbNull } });
}

const asTime = (time: string | null): string | null => time && new Date(time).toISOString();

export const asItEnded = (stage: Stage, ending: Ending): Stage => ({
  ...stage,
  ...ending,
  etaSeconds: null,
  artifact: null,
  summary: null,
  startedAt: asTime(ending.startedAt),
  finishedAt: asTime(ending.finishedAt),
});
