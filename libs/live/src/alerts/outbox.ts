// Notifications are committed with the alerts that cause them, and sent from here at least once.
import type { Alert } from '@forewarn/contracts';
import { repeat } from '@forewarn/orchestration';
import { askedWaitMs } from '@forewarn/sources';
import type { Database, Prisma, Queries } from '@forewarn/store';
import { requestFor } from './messages.ts';
import type { TargetSettings } from './target-settings.ts';

const INTERVAL_MS = 500;
const TIMEOUT_MS = 10_000;
/** If its sender dies, a delivery is tried again after this long. */
const CLAIM_SECONDS = 20;
const MAX_UNDER_WAY_PER_TARGET = 10;
/** Alertmanager notifies nobody of an alert that ends within its `group_wait`, by default 30 s. */
export const SHOWN_SECONDS = 40;
const MAX_PAUSE_MS = 3_600_000;
/** A wrong token or a proxy's 404 may be put right, so these are tried for about a quarter of an hour. */
const MAX_REFUSALS = 100;

export interface Notice {
  alert: Alert;
  /** A change is an alert's firing or its resolution. */
  reason: 'change' | 'update' | 'reminder';
}

const WANTED: Record<TargetSettings['kind'], Notice['reason'][]> = {
  alertmanager: ['change', 'update', 'reminder'],
  webhook: ['change', 'update'],
  pagerduty: ['change', 'update'],
  slack: ['change'],
};

export async function enqueue(tx: Queries, targets: string[], notices: Notice[]): Promise<void> {
  const data: Prisma.DeliveryCreateManyInput[] = [];
  for (const target of await tx.alertTarget.findMany({ where: { name: { in: targets } } })) {
    const { kind, severity } = target.settings as TargetSettings;
    for (const { alert, reason } of notices) {
      if (
        alert.muted ||
        !WANTED[kind].includes(reason) ||
        (severity === 'critical' && alert.severity !== severity)
      )
        continue;
      const key = {
        targetName: target.name,
        subject: [alert.monitor, alert.kind, alert.incident ?? alert.service].join('/'),
      };
      if (reason === 'reminder' && (await tx.delivery.count({ where: key }))) continue;
      data.push({ ...key, alert, dueAt: new Date(0) });
    }
  }
  await tx.delivery.createMany({ data });
}

interface Claimed {
  id: string;
  targetName: string;
  subject: string;
  alert: Alert;
  attempts: number;
  refusals: number;
  settings: TargetSettings;
}

/** The first delivery about each subject, if it is due. Any number of processes may claim at once. */
function claimDue(db: Queries, busyTargets: string[]): Promise<Claimed[]> {
  return db.$queryRaw<Claimed[]>`
    WITH due AS MATERIALIZED (
      SELECT id FROM "Delivery" d
      WHERE "dueAt" <= now() AND "targetName" <> ALL(${busyTargets}::text[])
      AND "targetName" NOT IN (SELECT name FROM "AlertTarget" WHERE "pausedUntil" > now() OR settings->>'suspended' = 'true')
      AND NOT EXISTS (
        SELECT FROM "Delivery" earlier
        WHERE earlier."targetName" = d."targetName" AND earlier.subject = d.subject AND earlier.seq < d.seq)
      ORDER BY "dueAt", seq LIMIT ${MAX_UNDER_WAY_PER_TARGET} FOR UPDATE SKIP LOCKED)
    UPDATE "Delivery" d SET attempts = attempts + 1, "dueAt" = now() + make_interval(secs => ${CLAIM_SECONDS})
    FROM due, "AlertTarget" target WHERE d.id = due.id AND target.name = d."targetName"
    RETURNING d.id::text, d."targetName", d.subject, d.alert, d.attempts, d.refusals, target.settings`;
}

interface Failure {
  /** In words that hold nothing of the target's URL or its reply. */
  error: string;
  /** The target is up and not busy, and does not want it. */
  isRefusal?: boolean;
  isFinal?: boolean;
  pauseMs?: number;
}

type Sending = Pick<Claimed, 'id' | 'alert' | 'refusals' | 'settings'>;

function failureOf({ status, headers }: Response, { settings, refusals }: Sending): Failure {
  const error = `it replied ${status}`;
  if (status >= 500 || [408, 425, 429].includes(status))
    return { error, pauseMs: askedWaitMs(headers.get('retry-after'), MAX_PAUSE_MS) };
  // Slack answers 403 and 404 for a webhook that was revoked, or a channel that is gone.
  const final = [400, 410, 413, 415, 422, ...(settings.kind === 'slack' ? [403, 404] : [])];
  return final.includes(status) || refusals + 1 >= MAX_REFUSALS
    ? { error, isFinal: true }
    : { error, isRefusal: true };
}

export async function send(delivery: Sending): Promise<Failure | undefined> {
  const { url, ...request } = requestFor(delivery.settings, delivery.id, delivery.alert);
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(url, { method: 'POST', ...request, redirect: 'manual', signal });
    await response.body?.cancel();
    return response.ok ? undefined : failureOf(response, delivery);
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } };
    return { error: `it cannot be reached (${cause?.code ?? name})` };
  }
}

const retrySeconds = (attempts: number): number =>
  attempts > 100 ? 120 : Math.min(10, 2 ** (attempts - 1));

async function recordFailure(db: Database, delivery: Claimed, failure: Failure): Promise<void> {
  const { id, targetName, attempts } = delivery;
  const { isRefusal = false, isFinal = false, pauseMs = 0 } = failure;
  const error = isFinal ? `${failure.error}, so a notification was dropped` : failure.error;
  // A rate limit is the target's, so the pause holds for all that is sent to it.
  await db.$executeRaw`
    UPDATE "AlertTarget" SET error = ${error}, dropped = dropped + ${Number(isFinal)},
      "pausedUntil" = greatest("pausedUntil", now() + make_interval(secs => ${pauseMs / 1000}))
    WHERE name = ${targetName}`;
  if (isFinal) await db.delivery.deleteMany({ where: { id } });
  else
    await db.$executeRaw`
      UPDATE "Delivery" SET refusals = refusals + ${Number(isRefusal)},
        "dueAt" = now() + make_interval(secs => ${retrySeconds(attempts)})
      WHERE id = ${id}::uuid`;
}

async function deliver(db: Database, delivery: Claimed): Promise<void> {
  const failure = await send(delivery);
  if (failure) return recordFailure(db, delivery, failure);
  const { id, targetName, subject, alert, attempts, settings } = delivery;
  const wasHeldUp = attempts > 1 && alert.status === 'firing' && settings.kind === 'alertmanager';
  if (wasHeldUp)
    await db.$executeRaw`
      UPDATE "Delivery" SET "dueAt" = now() + make_interval(secs => ${SHOWN_SECONDS})
      WHERE "targetName" = ${targetName} AND subject = ${subject} AND alert->>'status' = 'resolved'`;
  await db.delivery.deleteMany({ where: { id } });
  await db.alertTarget.updateMany({
    where: { name: targetName },
    data: { error: null, deliveredAt: new Date() },
  });
}

/** Keeps sending. A target that hangs holds up no other. */
export function startOutbox(
  db: Database,
  onError: (error: Error) => void,
): { close(): Promise<void> } {
  const underWay = new Map<string, number>();
  const count = (target: string, change: number): void =>
    void underWay.set(target, (underWay.get(target) ?? 0) + change);
  return repeat(INTERVAL_MS, onError, async () => {
    const busy = [...underWay].filter(([, sending]) => sending >= MAX_UNDER_WAY_PER_TARGET);
    for (const delivery of await claimDue(
      db,
      busy.map(([target]) => target),
    )) {
      count(delivery.targetName, 1);
      deliver(db, delivery)
        .catch(onError)
        .finally(() => count(delivery.targetName, -1));
    }
  });
}
