// The table of batches: API processes add to it, and a monitor's scorer takes from it.
import { randomUUID } from 'node:crypto';
import { Prisma, type Queries } from '@forewarn/store';
import { findMonitor } from '../monitors.ts';
import { packContent, unpackContent, type BatchContent } from './content.ts';

export interface NewBatch {
  monitor: string;
  key: string;
  content: Uint8Array;
}

export type StoredBatch = BatchContent & { seq: bigint; receivedSeconds: number };

/** One that is there already, or whose monitor is gone, is left out. */
export async function storeBatches(db: Queries, batches: NewBatch[]): Promise<void> {
  const rows = batches.map(
    ({ monitor, key, content }, i) =>
      Prisma.sql`(${i}::int, ${monitor}, ${key}, ${content}::bytea)`,
  );
  await db.$executeRaw`
    INSERT INTO "TelemetryBatch" ("monitorName", key, content, "receivedAt")
    SELECT monitor, key, content, ${new Date()}::timestamptz
    FROM (VALUES ${Prisma.join(rows)}) AS sent (place, monitor, key, content)
    WHERE monitor IN (SELECT name FROM "Monitor" WHERE NOT deleted) ORDER BY place
    ON CONFLICT DO NOTHING`;
}

export async function flushMonitor(db: Queries, monitor: string): Promise<void> {
  await findMonitor(db, monitor);
  await storeBatches(db, [{ monitor, key: randomUUID(), content: packContent({ flush: true }) }]);
}

/**
 * Oldest first: those that no scorer has taken in, or with `takenAfter` those that one has. A mark
 * tells them apart, and not a cursor, since rows may commit in another order than their numbers.
 */
export async function readBatches(
  db: Queries,
  monitor: string,
  limit: number,
  takenAfter?: bigint,
): Promise<StoredBatch[]> {
  const which =
    takenAfter === undefined
      ? Prisma.sql`"neededSeconds" IS NULL`
      : Prisma.sql`"neededSeconds" IS NOT NULL AND seq > ${takenAfter}`;
  return selectBatches(
    db,
    Prisma.sql`"monitorName" = ${monitor} AND ${which} ORDER BY seq LIMIT ${limit}`,
  );
}

export const readBatchesBySeq = (db: Queries, seqs: bigint[]): Promise<StoredBatch[]> =>
  selectBatches(db, Prisma.sql`seq = ANY(${seqs.map(String)}::bigint[]) ORDER BY seq`);

async function selectBatches(db: Queries, which: Prisma.Sql): Promise<StoredBatch[]> {
  const rows = await db.$queryRaw<{ seq: bigint; content: Uint8Array; receivedAt: Date }[]>`
    SELECT seq, content, "receivedAt" FROM "TelemetryBatch" WHERE ${which}`;
  return rows.map(({ seq, content, receivedAt }) => ({
    ...unpackContent(content),
    seq,
    receivedSeconds: receivedAt.getTime() / 1000,
  }));
}

export async function markTaken(tx: Queries, neededSeconds: Map<bigint, number>): Promise<void> {
  if (neededSeconds.size === 0) return;
  await tx.$executeRaw`
    UPDATE "TelemetryBatch" batch SET "neededSeconds" = taken.seconds
    FROM unnest(${[...neededSeconds.keys()].map(String)}::bigint[], ${[...neededSeconds.values()].map(String)}::float8[])
      AS taken (seq, seconds)
    WHERE batch.seq = taken.seq`;
}

export async function dropUsedBatches(
  tx: Queries,
  monitorName: string,
  settledSeconds: number,
): Promise<void> {
  await tx.telemetryBatch.deleteMany({
    where: { monitorName, neededSeconds: { lte: settledSeconds } },
  });
}

export async function measureBacklog(
  db: Queries,
  monitor: string,
): Promise<{ batches: number; bytes: number }> {
  const [backlog] = await db.$queryRaw<[{ batches: number; bytes: number }]>`
    SELECT count(*)::int AS batches, coalesce(sum(octet_length(content)), 0)::float8 AS bytes
    FROM "TelemetryBatch" WHERE "monitorName" = ${monitor} AND "neededSeconds" IS NULL`;
  return backlog;
}
