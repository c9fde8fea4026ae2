// From a monitor's recording to a registered version: a dataset, then a job, then the registry.
import {
  candidateRequestSchema,
  ConflictError,
  InputError,
  NotFoundError,
  type Candidate,
  type Page,
  type PageQuery,
} from '@forewarn/contracts';
import { MIN_INCIDENTS } from '@forewarn/dataset';
import { findMonitor, lockMonitor, type StoredSettings } from '@forewarn/live';
import { submitExperiment, type Pipeline } from '@forewarn/orchestration';
import {
  findProductionVersion,
  getChosenOrProduction,
  getRefresh,
  isStarterFile,
  registerExperiment,
  requestRefresh,
  requireNotStarter,
  storeStarter,
} from '@forewarn/registry';
import {
  addDatasetVersion,
  findPage,
  type Database,
  type Prisma,
  type Queries,
  type Row,
} from '@forewarn/store';
import type { z } from 'zod';
import { configFor } from './candidate-config.ts';
import { recordDataset, type Stores } from './recorded-dataset.ts';

/** A server that has been at a dataset for this long has died. */
const CLAIM_MS = 3600_000;

type Request = z.output<typeof candidateRequestSchema>;

const toCandidate = (row: Row.Candidate): Candidate => ({
  id: row.id,
  monitor: row.monitorName,
  kind: row.kind as Candidate['kind'],
  model: row.modelName,
  status: row.status,
  dataset: row.dataset,
  experiment: row.experimentId,
  refresh: row.refreshId,
  version: row.version,
  error: row.error,
  createdBy: row.createdBy,
  createdAt: row.createdAt.toISOString(),
});

export async function requestCandidate(
  tx: Queries,
  monitorName: string,
  request: Request,
  createdBy: string,
): Promise<Candidate> {
  const monitor = await findMonitor(tx, monitorName);
  const named = request.model ?? monitor.modelName;
  const modelName = named ?? monitorName;
  await requireNotStarter(tx, modelName);
  if (!named && request.kind === 'graph-refresh')
    throw new ConflictError(
      `monitor "${monitorName}" uses the starter, which learns its calls by itself. To fit a graph, retrain it.`,
    );
  if (!named && (await findProductionVersion(tx, modelName)))
    throw new ConflictError(
      `monitor "${monitorName}" has no model, and the model of its name is in use. Name the model to make a version of.`,
    );
  if (request.kind === 'graph-refresh') await getChosenOrProduction(tx, modelName, undefined);
  else await configFor(tx, modelName, monitor.settings, request.config, MIN_INCIDENTS);
  const data = { monitorName, kind: request.kind, modelName, createdBy };
  return toCandidate(
    await tx.candidate.create({ data: { ...data, request: request as Prisma.InputJsonObject } }),
  );
}

export async function getCandidate(
  db: Queries,
  monitorName: string,
  id: string,
): Promise<Candidate> {
  const row = await db.candidate.findFirst({ where: { id, monitorName } });
  if (row) return toCandidate(row);
  throw new NotFoundError(`monitor "${monitorName}" has no candidate ${id}.`);
}

export async function listCandidates(
  db: Queries,
  monitorName: string,
  query: PageQuery,
): Promise<Page<Candidate>> {
  await findMonitor(db, monitorName);
  return findPage(
    'seq',
    query,
    (page) => db.candidate.findMany({ ...page, where: { ...page.where, monitorName } }),
    toCandidate,
  );
}

/** Requests what is due, once, whoever else is at it. One that is under way delays the next. */
export async function requestScheduled(db: Database, nowMs: number): Promise<void> {
  const select = { name: true, settings: true, createdAt: true, model: true };
  const where = { deleted: false };
  for (const { name, settings, createdAt, model } of await db.monitor.findMany({ select, where })) {
    const { retrainEveryHours, refreshEveryHours } = settings as StoredSettings;
    for (const [kind, hours] of [
      ['retrain', retrainEveryHours],
      ['graph-refresh', model?.productionStack.length ? refreshEveryHours : null],
    ] as const) {
      if (!hours || nowMs - +createdAt < hours * 3600_000) continue;
      await db.$transaction(async (tx) => {
        await lockMonitor(tx, name);
        const recent = { createdAt: { gt: new Date(nowMs - hours * 3600_000) } };
        const OR = [
          recent,
          { status: { in: ['queued', 'running'] } },
        ] satisfies Prisma.CandidateWhereInput[];
        if (await tx.candidate.count({ where: { monitorName: name, kind, OR } })) return;
        const request = candidateRequestSchema.parse({ kind });
        await requestCandidate(tx, name, request, 'schedule').catch((error: unknown) => {
          if (!(error instanceof InputError)) throw error;
          const failure = {
            status: 'failed',
            error: error.message,
            createdBy: 'schedule',
          } as const;
          const modelName = model?.name ?? name;
          return tx.candidate.create({
            data: {
              monitorName: name,
              kind,
              modelName,
              request: request as Prisma.InputJsonObject,
              ...failure,
            },
          });
        });
      });
    }
  }
}

async function start(stores: Stores, pipeline: Pipeline, row: Row.Candidate): Promise<void> {
  const { id, monitorName, modelName, createdBy: actor, claimedAt } = row;
  const request = row.request as Request;
  const healthyOnly = request.kind === 'graph-refresh';
  const production = await findProductionVersion(stores.db, modelName);
  const include = healthyOnly ? undefined : (production?.dataset ?? undefined);
  const content = await recordDataset(stores, monitorName, { ...request, include, healthyOnly });
  const name = `${monitorName.slice(0, 55)}-${healthyOnly ? 'normal' : 'recorded'}`;
  const { settings } = await findMonitor(stores.db, monitorName);
  const config = healthyOnly
    ? undefined
    : await configFor(stores.db, modelName, settings, request.config, content.report.incidents);
  if (await isStarterFile(config?.parent)) await storeStarter(stores.artifacts);

  await stores.db.$transaction(async (tx) => {
    const mine = { id, claimedAt, status: 'queued' } as const;
    if (!(await tx.candidate.updateMany({ where: mine, data: { status: 'running' } })).count)
      return;
    const dataset = `${name}@${(await addDatasetVersion(tx, name, content, actor)).version}`;
    const data: Prisma.CandidateUpdateInput = { dataset };
    if (!config) {
      const { codeVersion } = pipeline;
      data.refreshId = (
        await requestRefresh(tx, modelName, { dataset }, { actor, codeVersion })
      ).id;
    } else {
      data.experimentId = (await submitExperiment(tx, pipeline, { dataset, config }, actor)).id;
    }
    await tx.candidate.update({ where: { id }, data });
  });
}

/** Makes the dataset of the oldest queued candidate, and submits its job. Dispatch afterwards. */
export async function startQueued(stores: Stores, pipeline: Pipeline): Promise<boolean> {
  const { db } = stores;
  const OR = [{ claimedAt: null }, { claimedAt: { lt: new Date(Date.now() - CLAIM_MS) } }];
  const row = await db.candidate.findFirst({
    where: { status: 'queued', OR },
    orderBy: { seq: 'asc' },
  });
  if (!row) return false;
  const { id } = row;
  const claimedAt = new Date();
  const claimed = await db.candidate.updateMany({
    where: { id, claimedAt: row.claimedAt },
    data: { claimedAt },
  });
  if (claimed.count === 0) return false;
  await start(stores, pipeline, { ...row, claimedAt }).catch(async (error: Error) => {
    await db.candidate.updateMany({
      where: { id, claimedAt },
      data: { status: 'failed', error: error.message },
    });
    if (!(error instanceof InputError)) throw error;
  });
  return true;
}

type Outcome = { version: number } | { error: string } | undefined;

async function outcomeOf(tx: Queries, row: Row.Candidate): Promise<Outcome> {
  const { modelName, refreshId, experimentId, createdBy } = row;
  if (refreshId) {
    if (!(await tx.graphRefresh.count({ where: { id: refreshId } })))
      return { error: 'its graph refresh was deleted.' };
    const { status, version, job } = await getRefresh(tx, modelName, refreshId);
    if (status === 'failed') return { error: job.error ?? 'its job was cancelled.' };
    return version ? { version } : undefined;
  }
  const experiment = await tx.experiment.findUnique({ where: { id: experimentId! } });
  if (experiment && !experiment.finishedAt) return undefined;
  if (experiment?.status !== 'succeeded')
    return { error: experiment?.error ?? `its experiment was ${experiment?.status ?? 'deleted'}.` };
  const { version } = await registerExperiment(tx, modelName, experiment.id, createdBy);
  // The monitor goes on with the starter until a version is promoted, and can run this one in shadow.
  if (!(row.request as Request).model && !(await findProductionVersion(tx, modelName)))
    await tx.monitor.updateMany({
      where: { name: row.monitorName, modelName: null },
      data: { modelName },
    });
  return { version };
}

/** Registers the version of each candidate whose job has succeeded, once, whoever else is at it. */
export async function finishRunning(db: Database): Promise<void> {
  for (const row of await db.candidate.findMany({ where: { status: 'running' } }))
    await db.$transaction(async (tx) => {
      const locked = await tx.$executeRaw`
        SELECT FROM "Candidate" WHERE id = ${row.id}::uuid AND status = 'running' FOR UPDATE`;
      const outcome = locked ? await outcomeOf(tx, row) : undefined;
      if (!outcome) return;
      const status = 'version' in outcome ? 'succeeded' : 'failed';
      await tx.candidate.update({ where: { id: row.id }, data: { status, ...outcome } });
    });
}
