import {
  ConflictError,
  NotFoundError,
  type AlertTarget,
  type Page,
  type PageQuery,
} from '@forewarn/contracts';
import { findPage, type Prisma, type Queries } from '@forewarn/store';
import { handOverWarnings } from './hand-over.ts';
import type { TargetSettings } from './target-settings.ts';

const include = { _count: { select: { deliveries: true } } } as const;

function toTarget(row: Prisma.AlertTargetGetPayload<{ include: typeof include }>): AlertTarget {
  const { kind, url, severity, suspended = false } = row.settings as TargetSettings;
  return {
    name: row.name,
    kind,
    origin: new URL(url).origin,
    severity,
    suspended,
    pending: row._count.deliveries,
    dropped: row.dropped,
    deliveredAt: row.deliveredAt?.toISOString() ?? null,
    error: row.error,
  };
}

/** An alert that ended while its target was suspended must not page anyone now, so only its end is sent. */
async function dropEnded(tx: Queries, name: string): Promise<void> {
  await tx.$executeRaw`
    DELETE FROM "Delivery" d USING "Delivery" later
    WHERE d."targetName" = ${name} AND d.alert->>'status' = 'firing'
    AND later."targetName" = ${name} AND later.subject = d.subject AND later.seq > d.seq
    AND later.alert->>'status' = 'resolved'`;
}

const settingsOf = async (tx: Queries, name: string): Promise<TargetSettings | undefined> =>
  (await tx.alertTarget.findUnique({ where: { name } }))?.settings as TargetSettings | undefined;

async function storeTarget(
  tx: Queries,
  name: string,
  settings: TargetSettings,
  before: TargetSettings | undefined,
): Promise<AlertTarget> {
  if (before?.suspended && !settings.suspended) await dropEnded(tx, name);
  await tx.delivery.updateMany({
    where: { targetName: name },
    data: { dueAt: new Date(0), refusals: 0 },
  });
  const update = { settings, error: null, pausedUntil: null };
  const store = async (): Promise<AlertTarget> =>
    toTarget(
      await tx.alertTarget.upsert({ where: { name }, create: { name, settings }, update, include }),
    );
  return before && before.severity !== settings.severity
    ? handOverWarnings(tx, name, store)
    : store();
}

/**
 * What is waiting for it goes to its new address at once. With the same address it stays suspended,
 * since start-up options and provisioning scripts set a target again on a copy too.
 */
export async function setTarget(
  tx: Queries,
  name: string,
  settings: TargetSettings,
): Promise<AlertTarget> {
  const before = await settingsOf(tx, name);
  // All of PagerDuty has one URL, and the routing key says whom it pages.
  const isSameAddress =
    before?.url === settings.url &&
    (settings.kind !== 'pagerduty' || before.token === settings.token);
  const suspended = isSameAddress ? before.suspended : undefined;
  return storeTarget(tx, name, { ...settings, suspended }, before);
}

/** Does nothing to one that is not suspended. */
export async function resumeTarget(tx: Queries, name: string): Promise<AlertTarget> {
  await requireTargets(tx, [name]);
  const before = (await settingsOf(tx, name))!;
  if (!before.suspended) return getTarget(tx, name);
  return storeTarget(tx, name, { ...before, suspended: undefined }, before);
}

export const getTarget = async (db: Queries, name: string): Promise<AlertTarget> =>
  toTarget(await db.alertTarget.findUniqueOrThrow({ where: { name }, include }));

export function listTargets(db: Queries, query: PageQuery): Promise<Page<AlertTarget>> {
  return findPage('seq', query, (page) => db.alertTarget.findMany({ ...page, include }), toTarget);
}

/** Also keeps them from being deleted until `tx` ends. */
export async function requireTargets(tx: Queries, names: string[]): Promise<void> {
  for (const name of names)
    if (!(await tx.$executeRaw`SELECT FROM "AlertTarget" WHERE name = ${name} FOR KEY SHARE`))
      throw new NotFoundError(
        `there is no alert target "${name}". See "forewarn target list", or make it with "forewarn target set".`,
      );
}

export async function deleteTarget(tx: Queries, name: string): Promise<void> {
  await requireTargets(tx, [name]);
  await tx.alertTarget.delete({ where: { name } });
  const [user] = await tx.$queryRaw<{ name: string }[]>`
    SELECT name FROM "Monitor" WHERE (settings->'targets')::jsonb @> to_jsonb(${name}::text)`;
  if (user)
    throw new ConflictError(
      `monitor "${user.name}" notifies "${name}". Change that first, with "forewarn monitor set".`,
    );
}
