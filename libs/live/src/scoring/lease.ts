import { LEASE_SECONDS } from '@forewarn/orchestration';
import type { Database, Prisma, Queries } from '@forewarn/store';

export interface Lease {
  monitor: string;
  id: string;
}

/** The monitor was deleted, or another worker has it. */
export class LeaseLostError extends Error {}

/** Takes one monitor that is in use and that nobody holds, if there is one. */
export async function takeLease(db: Queries, holder: string): Promise<Lease | undefined> {
  const [lease] = await db.$queryRaw<Lease[]>`
    UPDATE "Monitor" SET lease = gen_random_uuid(), "leaseHolder" = ${holder},
      "leaseUntil" = now() + make_interval(secs => ${LEASE_SECONDS})
    WHERE name = (
      SELECT name FROM "Monitor" m
      WHERE coalesce("leaseUntil" < now(), true) AND "clearingSince" IS NULL AND (
        "modelName" IS NOT NULL OR progress IS NOT NULL OR settings->'source'->>'kind' <> 'otlp'
        OR EXISTS (SELECT FROM "TelemetryBatch" WHERE "monitorName" = m.name))
      ORDER BY "leaseUntil" NULLS FIRST LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
    RETURNING name AS monitor, lease::text AS id`;
  return lease;
}

export async function renewLeases(db: Queries, leases: Lease[]): Promise<void> {
  await db.$executeRaw`
    UPDATE "Monitor" SET "leaseUntil" = now() + make_interval(secs => ${LEASE_SECONDS})
    WHERE lease = ANY(${leases.map(({ id }) => id)}::uuid[])`;
}

/** Frees the monitors of the worker `holder`, or of every worker, with no wait for their leases. */
export async function releaseLeases(db: Queries, holder?: string): Promise<void> {
  await db.monitor.updateMany({
    where: { leaseHolder: holder },
    data: { lease: null, leaseHolder: null, leaseUntil: null },
  });
}

/** Commits `change` and `write` together, unless the lease has passed on. The row's lock holds it till then. */
export function underLease(
  db: Database,
  { monitor, id }: Lease,
  change: Prisma.MonitorUpdateManyMutationInput,
  write: (tx: Queries) => Promise<unknown>,
): Promise<void> {
  return db.$transaction(async (tx) => {
    const { count } = await tx.monitor.updateMany({
      where: { name: monitor, lease: id },
      data: { lease: id, ...change },
    });
    if (count === 0) throw new LeaseLostError();
    await write(tx);
  });
}
