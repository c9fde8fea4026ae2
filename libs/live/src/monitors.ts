import {
  ConflictError,
  DEFAULT_MONITOR,
  MONITOR_DEFAULTS,
  NotFoundError,
  type MonitorSettings,
} from '@forewarn/contracts';
import { getModel, getVersion, namesStarter } from '@forewarn/registry';
import { listColumns, type Prisma, type Queries, type Row } from '@forewarn/store';
import { AlertBook } from './alerts/alert-book.ts';
import { handOverAlerts } from './alerts/hand-over.ts';
import { requireTargets } from './alerts/targets.ts';
import { PrometheusReader } from './scoring/prometheus-reader.ts';

/** Each one that is in use has a thread in some worker. */
const MAX_MONITORS = 32;

export type StoredSettings = Omit<MonitorSettings, 'model'>;
export type MonitorRow = Omit<Row.Monitor, 'settings' | 'progress' | 'inUse'> & {
  settings: StoredSettings;
};

/** A setting that is newer than the monitor has its default. */
export function storedSettings(stored: unknown): StoredSettings {
  const { model: _model, ...defaults } = MONITOR_DEFAULTS;
  return { ...defaults, ...(stored as object) };
}

export async function findMonitor(db: Queries, name: string): Promise<MonitorRow> {
  const row = await db.monitor.findUnique({
    where: { name, deleted: false },
    omit: { progress: true, inUse: true },
  });
  if (row) return { ...row, settings: storedSettings(row.settings) };
  throw new NotFoundError(
    `there is no monitor "${name}". See "forewarn monitor list", or make it with "forewarn monitor create".`,
  );
}

export async function lockMonitor(tx: Queries, name: string): Promise<MonitorRow> {
  await tx.$executeRaw`SELECT FROM "Monitor" WHERE name = ${name} FOR NO KEY UPDATE`;
  return findMonitor(tx, name);
}

function columnsOf({ model, ...settings }: MonitorSettings): {
  modelName: string | null;
  settings: Prisma.InputJsonObject;
} {
  return { modelName: model, settings: settings as Prisma.InputJsonObject };
}

/** Gives them as they are stored, where no model stands for the starter. */
async function sound(tx: Queries, settings: MonitorSettings): Promise<MonitorSettings> {
  const { source, targets } = settings;
  const model = settings.model && (await namesStarter(tx, settings.model)) ? null : settings.model;
  if (model) await getModel(tx, model);
  await requireTargets(tx, targets);
  if (source.kind === 'prometheus') void new PrometheusReader(source);
  return { ...settings, model };
}

export async function createMonitor(
  tx: Queries,
  name: string,
  given: Partial<MonitorSettings>,
): Promise<void> {
  // Prometheus is seldom scraped more often.
  const step = given.source?.kind === 'prometheus' && { stepSeconds: 15 };
  const settings = await sound(tx, { ...MONITOR_DEFAULTS, ...step, ...given });
  if ((await tx.monitor.count({ where: { deleted: false } })) >= MAX_MONITORS)
    throw new ConflictError(`there are ${MAX_MONITORS} monitors, the limit. Delete one.`);
  const data = { name, ...columnsOf(settings) };
  const revived = await tx.monitor.updateMany({
    where: { name, deleted: true },
    data: { ...data, deleted: false, createdAt: new Date() },
  });
  if (!revived.count && !(await tx.monitor.createMany({ data, skipDuplicates: true })).count)
    throw new ConflictError(
      `there is a monitor "${name}" already. Change it with "forewarn monitor set".`,
    );
}

export async function ensureDefaultMonitor(db: Queries): Promise<void> {
  const data = { name: DEFAULT_MONITOR, ...columnsOf(MONITOR_DEFAULTS) };
  await db.monitor.createMany({ data, skipDuplicates: true });
}

export async function changeMonitor(
  tx: Queries,
  name: string,
  change: Partial<MonitorSettings>,
): Promise<void> {
  const row = await lockMonitor(tx, name);
  const settings = await sound(tx, { ...row.settings, model: row.modelName, ...change });
  await handOverAlerts(tx, name, row.settings.targets, settings.targets);
  const shadowVersion = settings.model === row.modelName ? row.shadowVersion : null;
  // An idle monitor has no worker, so the time that one has to take it up starts now.
  const { progress } = await tx.monitor.findUniqueOrThrow({
    where: { name },
    select: { progress: true },
  });
  const committedAt = progress ? undefined : new Date();
  await tx.monitor.update({
    where: { name },
    data: { ...columnsOf(settings), shadowVersion, committedAt },
  });
}

export async function setShadow(tx: Queries, name: string, version: number | null): Promise<void> {
  const { modelName } = await lockMonitor(tx, name);
  if (version !== null) {
    if (!modelName)
      throw new ConflictError(
        `monitor "${name}" has no model. Give it one with "forewarn monitor set".`,
      );
    await getVersion(tx, modelName, version);
  }
  await tx.monitor.update({ where: { name }, data: { shadowVersion: version } });
}

/**
 * Resolves its alerts, and frees its name at once. `clearDeleted` then removes its recording, which is
 * too large for one transaction. The default monitor starts afresh.
 */
export async function deleteMonitor(tx: Queries, name: string): Promise<void> {
  await lockMonitor(tx, name);
  const alerts = await AlertBook.open(tx, name, '');
  alerts.resolve(() => true);
  await alerts.commit(tx);
  const where = { monitorName: name };
  await tx.alert.deleteMany({ where });
  await tx.incident.deleteMany({ where });
  await tx.candidate.deleteMany({ where });
  await tx.checkpoint.deleteMany({ where });
  await tx.release.deleteMany({ where });
  await tx.acceptance.deleteMany({ where });
  await tx.maintenance.deleteMany({ where });
  const resets = (await listColumns(tx))
    .filter(({ table, column }) => table === 'Monitor' && !['name', 'settings'].includes(column))
    .map(({ column }) => `"${column}" = DEFAULT`);
  await tx.$executeRawUnsafe(`UPDATE "Monitor" SET ${resets.join()} WHERE name = $1`, name);
  await tx.monitor.update({
    where: { name },
    data: {
      ...columnsOf(MONITOR_DEFAULTS),
      clearingSince: new Date(),
      deleted: name !== DEFAULT_MONITOR,
    },
  });
}
