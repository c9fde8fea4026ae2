import {
  annotated,
  ConflictError,
  NotFoundError,
  STARTER,
  type AnnotateRequest,
  type Annotations,
  type Metrics,
  type ModelVersion,
  type Page,
  type VersionQuery,
  type VersionSearch,
} from '@forewarn/contracts';
import { findPage, type Prisma, type Queries } from '@forewarn/store';
import { numberGraph } from './graphs.ts';
import { findModel, getModel, lockModel } from './models.ts';
import { isStarterFile, namesStarter, requireNotStarter, starterVersion } from './starter.ts';

const include = { graph: { select: { dataset: true } } } as const;

const toVersion = (
  row: Prisma.ModelVersionGetPayload<{ include: typeof include }>,
): ModelVersion => ({
  model: row.modelName,
  version: row.version,
  graphVersion: row.graphVersion,
  origin: row.origin,
  fromVersion: row.fromVersion,
  experiment: row.experimentId,
  dataset: row.datasetName && `${row.datasetName}@${row.datasetVersion}`,
  graphDataset: row.graph.dataset,
  config: row.config as ModelVersion['config'],
  artifact: row.artifact,
  metrics: row.metrics as Metrics | null,
  codeVersion: row.codeVersion,
  tags: row.tags,
  note: row.note,
  createdBy: row.createdBy,
  createdAt: row.createdAt.toISOString(),
});

export type NewVersion = Omit<
  ModelVersion,
  'version' | 'graphVersion' | 'createdAt' | keyof Annotations
> & {
  graphArtifact: string;
};

/** Adds the next version of a model, which is created on first use. */
export async function addVersion(tx: Queries, added: NewVersion): Promise<ModelVersion> {
  const { model: modelName, artifact } = added;
  await requireNotStarter(tx, modelName);
  // The upsert also locks the model's row, so concurrent registrations are numbered in turn.
  const { latestVersion } = await tx.model.upsert({
    where: { name: modelName },
    create: { name: modelName, latestVersion: 1 },
    update: { latestVersion: { increment: 1 } },
  });
  const graphVersion = await numberGraph(tx, {
    modelName,
    artifact: added.graphArtifact,
    modelArtifact: artifact,
    dataset: added.graphDataset,
  });
  const [datasetName, datasetVersion] = added.dataset?.split('@') ?? [];
  const data = {
    modelName,
    version: latestVersion,
    graphVersion,
    origin: added.origin,
    fromVersion: added.fromVersion,
    experimentId: added.experiment,
    datasetName,
    datasetVersion: datasetVersion ? Number(datasetVersion) : null,
    config: added.config as Prisma.InputJsonObject,
    artifact,
    metrics: added.metrics ?? undefined,
    codeVersion: added.codeVersion,
    createdBy: added.createdBy,
  };
  return toVersion(await tx.modelVersion.create({ data, include }));
}

export async function getVersion(
  db: Queries,
  modelName: string,
  version: number,
): Promise<ModelVersion> {
  const row = await db.modelVersion.findFirst({ where: { modelName, version }, include });
  if (row) return toVersion(row);
  if (version === 1 && (await namesStarter(db, modelName))) return starterVersion();
  await getModel(db, modelName);
  throw new NotFoundError(
    `model "${modelName}" has no version ${version}. See "forewarn model list ${modelName}".`,
  );
}

/** Undefined if there is no such model, or none of its versions is in production. */
export async function findProductionVersion(
  db: Queries,
  name: string,
): Promise<ModelVersion | undefined> {
  const version = (await db.model.findUnique({ where: { name } }))?.productionStack.at(-1);
  return version ? getVersion(db, name, version) : undefined;
}

/** The version `chosen`, or else the one in production. */
export async function getChosenOrProduction(
  db: Queries,
  modelName: string,
  chosen: number | undefined,
): Promise<ModelVersion> {
  const version = chosen ?? (await getModel(db, modelName)).productionVersion;
  if (version) return getVersion(db, modelName, version);
  throw new ConflictError(
    `no version of "${modelName}" is in production. Promote one, or name the version to use.`,
  );
}

export async function listVersions(
  db: Queries,
  modelName: string,
  { tags, ...query }: VersionQuery,
): Promise<Page<ModelVersion>> {
  if (await namesStarter(db, modelName))
    return { items: tags ? [] : [await starterVersion()], next: null };
  await findModel(db, modelName);
  const where = { modelName, tags: tags && { hasEvery: tags } };
  return findPage(
    'version',
    query,
    (page) => db.modelVersion.findMany({ ...page, where: { ...page.where, ...where }, include }),
    toVersion,
  );
}

/** Among all models, oldest first. */
export async function findVersions(
  db: Queries,
  { experiment, artifact }: VersionSearch,
): Promise<ModelVersion[]> {
  const rows = await db.modelVersion.findMany({
    where: experiment ? { experimentId: experiment, origin: 'experiment' } : { artifact },
    orderBy: { createdAt: 'asc' },
    include,
  });
  const isStarter = (await isStarterFile(artifact)) && (await namesStarter(db, STARTER));
  return [...(isStarter ? [await starterVersion()] : []), ...rows.map(toVersion)];
}

export async function annotateVersion(
  tx: Queries,
  modelName: string,
  version: number,
  request: AnnotateRequest,
): Promise<ModelVersion> {
  await lockModel(tx, modelName);
  const found = await getVersion(tx, modelName, version);
  const data = annotated(found, request);
  await tx.modelVersion.updateMany({ where: { modelName, version }, data });
  return { ...found, ...data };
}

/** Its number is not used again, and the history keeps its entries. */
export async function deleteVersion(
  tx: Queries,
  modelName: string,
  version: number,
): Promise<void> {
  const { productionStack } = await lockModel(tx, modelName);
  await getVersion(tx, modelName, version);
  if (productionStack.includes(version))
    throw new ConflictError(
      `version ${version} of "${modelName}" is in production, or a rollback can put it there, so it is kept.`,
    );
  await tx.monitor.updateMany({
    where: { modelName, shadowVersion: version },
    data: { shadowVersion: null },
  });
  await tx.graphRefresh.deleteMany({
    where: { modelName, OR: [{ version }, { fromVersion: version, version: null }] },
  });
  await tx.modelVersion.deleteMany({ where: { modelName, version } });
}
