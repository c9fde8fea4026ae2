import {
  NotFoundError,
  type GraphRefresh,
  type Page,
  type PageQuery,
  type RefreshRequest,
  type RefreshSummary,
} from '@forewarn/contracts';
import { repeat, requestTask, toJob } from '@forewarn/orchestration';
import { parseModelFile } from '@forewarn/scoring';
import {
  findPage,
  getDataset,
  readArtifact,
  type ArtifactStore,
  type Database,
  type Prisma,
  type Queries,
} from '@forewarn/store';
import { storeGraph } from './graphs.ts';
import { findModel, lockModel, type Requester } from './models.ts';
import { calibrationArtifact } from './register.ts';
import { addVersion, getChosenOrProduction, getVersion } from './versions.ts';

const REGISTRAR_INTERVAL_MS = 1000;

const include = { job: true } as const;
type RefreshRow = Prisma.GraphRefreshGetPayload<{ include: typeof include }>;

function statusOf({ version, job }: RefreshRow): GraphRefresh['status'] {
  if (version) return 'succeeded';
  if (job.status === 'failed' || job.status === 'cancelled') return 'failed';
  return job.status === 'waiting' || job.status === 'queued' ? 'queued' : 'running';
}

function toRefresh(row: RefreshRow): GraphRefresh {
  const summary = row.job.summary as RefreshSummary | null;
  return {
    id: row.id,
    model: row.modelName,
    status: statusOf(row),
    fromVersion: row.fromVersion,
    dataset: row.dataset,
    job: toJob(row.job),
    version: row.version,
    validation: summary && { current: summary.currentMetrics, refreshed: summary.metrics },
    createdBy: row.createdBy,
    createdAt: row.createdAt.toISOString(),
  };
}

/** Equal requests share one job and one candidate. Dispatch the job once `tx` has committed. */
export async function requestRefresh(
  tx: Queries,
  modelName: string,
  request: RefreshRequest,
  { actor, codeVersion }: Requester,
): Promise<GraphRefresh> {
  await lockModel(tx, modelName);
  const base = await getChosenOrProduction(tx, modelName, request.fromVersion);
  const datasetArtifact = await calibrationArtifact(tx, base);
  const telemetry = await getDataset(tx, request.dataset ?? base.dataset!.split('@')[0]!);
  const job = await requestTask(tx, {
    task: 'graph-refresh',
    datasetArtifact,
    inputs: { models: { weights: base.artifact }, datasets: { telemetry: telemetry.artifact } },
    codeVersion,
  });
  const where = { modelName, fromVersion: base.version, jobId: job.id };
  const dataset = `${telemetry.name}@${telemetry.version}`;
  return toRefresh(
    (await tx.graphRefresh.findFirst({ where, include })) ??
      (await tx.graphRefresh.create({ data: { ...where, dataset, createdBy: actor }, include })),
  );
}

async function registerCandidate(
  db: Database,
  artifacts: ArtifactStore,
  { id, modelName, fromVersion, dataset, createdBy, job }: RefreshRow,
): Promise<void> {
  const { graph } = parseModelFile(await readArtifact(artifacts, job.artifact!));
  const graphArtifact = await storeGraph(artifacts, graph);
  await db.$transaction(async (tx) => {
    await lockModel(tx, modelName);
    if (!(await tx.graphRefresh.count({ where: { id, version: null } }))) return;
    const { version } = await addVersion(tx, {
      ...(await getVersion(tx, modelName, fromVersion)),
      origin: 'refresh',
      fromVersion,
      graphArtifact,
      graphDataset: dataset,
      artifact: job.artifact!,
      metrics: (job.summary as unknown as RefreshSummary).metrics,
      codeVersion: job.codeVersion,
      createdBy,
    });
    await tx.graphRefresh.update({ where: { id }, data: { version } });
  });
}

/** Registers the candidate of each refresh whose job has succeeded, once, whoever else is at it. */
async function registerRefreshed(db: Database, artifacts: ArtifactStore): Promise<void> {
  const where = { version: null, job: { status: 'succeeded' } } as const;
  const due = await db.graphRefresh.findMany({ where, include, orderBy: { seq: 'desc' } });
  await Promise.all(due.map((row) => registerCandidate(db, artifacts, row)));
}

/** Keeps registering candidates, so that a refresh ends whether or not anyone is waiting for it. */
export function startRegistrar(
  db: Database,
  artifacts: ArtifactStore,
  onError: (error: Error) => void,
): { close(): Promise<void> } {
  return repeat(REGISTRAR_INTERVAL_MS, onError, () => registerRefreshed(db, artifacts));
}

export async function getRefresh(
  db: Queries,
  modelName: string,
  id: string,
): Promise<GraphRefresh> {
  const row = await db.graphRefresh.findFirst({ where: { id, modelName }, include });
  if (row) return toRefresh(row);
  throw new NotFoundError(`model "${modelName}" has no graph refresh ${id}.`);
}

export async function listRefreshes(
  db: Queries,
  modelName: string,
  query: PageQuery,
): Promise<Page<GraphRefresh>> {
  await findModel(db, modelName);
  return findPage(
    'seq',
    query,
    (page) => db.graphRefresh.findMany({ ...page, where: { ...page.where, modelName }, include }),
    toRefresh,
  );
}
