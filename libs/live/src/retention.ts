import { repeat } from '@forewarn/orchestration';
import type { Queries } from '@forewarn/store';
import { LEAD_IN_SECONDS } from './incidents/span.ts';
import type { StoredSettings } from './monitors.ts';

const INTERVAL_MS = 30_000;
/** The embedded database does nothing else while one statement runs. */
const ROWS_PER_DELETE = 1000;

/**
 * Deletes the steps, scores and resolved alerts that were stored longer ago than their monitor keeps
 * them. The steps of a confirmed incident, and those that lead up to it, stay for retraining.
 */
export async function applyRetention(db: Queries, nowMs: number): Promise<void> {
  for (const { name, settings } of await db.monitor.findMany({
    select: { name: true, settings: true },
  })) {
    const before = new Date(nowMs - (settings as StoredSettings).retentionHours * 3600_000);
    const deletions = [
      () => db.$executeRaw`
        DELETE FROM "RecordedStep" WHERE ctid = ANY(ARRAY(
          SELECT ctid FROM "RecordedStep" step
          WHERE "monitorName" = ${name} AND "createdAt" < ${before} AND NOT EXISTS (
            SELECT FROM "Incident" WHERE "monitorName" = ${name} AND verdict = 'confirmed'
              AND step.time >= least(start, failure, "raisedAt") - make_interval(secs => ${LEAD_IN_SECONDS})
              AND step.time <= greatest(failure, coalesce("end", "resolvedAt", "createdAt")))
          LIMIT ${ROWS_PER_DELETE}))`,
      () => db.$executeRaw`
        DELETE FROM "Score" WHERE seq IN (
          SELECT seq FROM "Score" WHERE "monitorName" = ${name} AND "scoredAt" < ${before}
          LIMIT ${ROWS_PER_DELETE})`,
    ];
    for (const deleteSome of deletions) while ((await deleteSome()) === ROWS_PER_DELETE);
    await db.alert.deleteMany({
      where: { monitorName: name, firing: false, sentAt: { lt: before } },
    });
  }
}

/** Keeps applying it. Any number of servers may. */
export const startRetention = (
  db: Queries,
  onError: (error: Error) => void,
): { close(): Promise<void> } => repeat(INTERVAL_MS, onError, () => applyRetention(db, Date.now()));
