-- AlterTable
ALTER TABLE "Claim" ADD COLUMN     "ending" JSON;

-- AlterTable
ALTER TABLE "DatasetVersion" ADD COLUMN     "trainable" BOOLEAN NOT NULL DEFAULT true;

-- AlterTable
ALTER TABLE "Experiment" ADD COLUMN     "note" TEXT,
ADD COLUMN     "tags" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "ModelVersion" ADD COLUMN     "note" TEXT,
ADD COLUMN     "tags" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "Sweep" ADD COLUMN     "earlierSeconds" DOUBLE PRECISION NOT NULL DEFAULT 0;

-- A report is searched as text, since Postgres cannot take apart JSON that holds a NUL.
UPDATE "DatasetVersion" SET "trainable" = false WHERE report::text LIKE '%"trainable":{"ok":false%';

-- Experiments that have ended keep their unfinished jobs as those stand now.
UPDATE "Claim" c SET "ending" = json_build_object(
  'status', CASE j.status WHEN 'failed' THEN 'failed' ELSE 'cancelled' END,
  'attempt', j.attempt, 'worker', j.worker, 'progress', j.progress, 'error', j.error,
  'startedAt', j."startedAt", 'finishedAt', coalesce(j."finishedAt", e."finishedAt"),
  'leftAt', (
    SELECT json_build_object('logId', coalesce(max(seq), 0), 'epoch', coalesce(max(epoch), 0))
    FROM "LogEntry" WHERE "jobId" = j.id))
FROM "Job" j, "Experiment" e
WHERE j.id = c."jobId" AND j.status <> 'succeeded'
  AND e.id = c."experimentId" AND e.status IN ('failed', 'cancelled', 'pruned');
