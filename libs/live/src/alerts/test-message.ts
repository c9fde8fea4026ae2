import { randomUUID } from 'node:crypto';
import {
  alertSchema,
  ConflictError,
  UnprocessableError,
  type AlertTarget,
} from '@forewarn/contracts';
import type { Database } from '@forewarn/store';
import { ALERT_NAMES, resolved } from './alert-book.ts';
import { send, SHOWN_SECONDS } from './outbox.ts';
import type { TargetSettings } from './target-settings.ts';
import { getTarget, requireTargets } from './targets.ts';

/** Sends a target an alert now, as it would be sent a real one. The outbox resolves it once people have seen it. */
export async function testTarget(
  db: Database,
  name: string,
  sender: { actor: string; link: string },
): Promise<AlertTarget> {
  await requireTargets(db, [name]);
  const row = await db.alertTarget.findUniqueOrThrow({ where: { name } });
  const settings = row.settings as TargetSettings;
  const { severity, suspended } = settings;
  if (suspended)
    throw new ConflictError(
      `"${name}" has been suspended since a restore, and is sent nothing. Run "forewarn target resume ${name}" first.`,
    );
  const alert = alertSchema.parse({
    id: randomUUID(),
    monitor: 'test',
    kind: 'test',
    severity,
    status: 'firing',
    summary: `A test of the target ${name}, sent by ${sender.actor}. Nothing is wrong.`,
    labels: { alertname: ALERT_NAMES.test, severity, monitor: 'test' },
    incident: null,
    prediction: null,
    link: sender.link,
    startedAt: new Date().toISOString(),
    resolvedAt: null,
  });
  const failure = await send({ id: alert.id, alert, settings, refusals: 0 });
  if (failure) throw new UnprocessableError(`"${name}" did not get the test: ${failure.error}.`);

  const dueAt = new Date(Date.now() + 1000 * SHOWN_SECONDS);
  const end = { ...resolved(alert), resolvedAt: dueAt.toISOString() };
  await db.alertTarget.update({
    where: { name },
    data: {
      error: null,
      deliveredAt: new Date(),
      deliveries: { create: { subject: `test/${alert.id}`, alert: end, dueAt } },
    },
  });
  return getTarget(db, name);
}
