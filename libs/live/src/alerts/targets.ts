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
  const { kind, url, severity } = row.settings as TargetSettings;
  return {
    name: row.name,
    kind,
    origin: new URL(url).origin,
    severity,
    pending: row._count.deliveries,
    dropped: row.dropped,
    deliveredAt: row.deliveredAt?.toISOString() ?? null,
    error: row.error,
  };
}

/** What is waiting for it goes to its new address at once. */
export async function setTarget(
  tx: Queries,
  name: string,
  settings: TargetSettings,
): Promise<AlertTarget> {
  await tx.delivery.updateMany({
    where: { targetName: name },
    data: { dueAt: new Date(0), refusals: 0 },
  });
  const update = { settings, error: null, pausedUntil: null };
  const store = async (): Promise<AlertTarget> =>
    toTarget(
      await tx.alertTarget.upsert({ where: { name }, create: { name, settings }, update, include }),
    );
  const before = (await tx.alertTarget.findUnique({ where: { name } }))?.settings as
    TargetSettings | undefined;
  return before && before.severity !== settings.severity
    ? handOverWarnings(tx, name, store)
    : store();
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
