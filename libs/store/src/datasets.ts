import {
  ConflictError,
  NotFoundError,
  type DatasetReport,
  type DatasetSummary,
  type Page,
  type PageQuery,
  type StoredDataset,
} from '@forewarn/contracts';
import { refuseIfReferredTo, type Queries, type Row } from './database.ts';
import { findPage } from './paging.ts';

/** A dataset whose files are in the artifact store. */
export interface DatasetContent {
  artifact: string;
  bytes: number;
  report: DatasetReport;
}

const toSummary = (row: Omit<Row.DatasetVersion, 'report'>): DatasetSummary => ({
  name: row.name,
  version: row.version,
  artifact: row.artifact,
  bytes: Number(row.bytes),
  cases: row.cases,
  incidents: row.incidents,
  services: row.services,
  trainable: row.trainable,
  createdBy: row.createdBy,
  createdAt: row.createdAt.toISOString(),
});

export async function addDatasetVersion(
  tx: Queries,
  name: string,
  { artifact, bytes, report }: DatasetContent,
  actor: string,
): Promise<StoredDataset> {
  const { latestVersion } = await tx.dataset.upsert({
    where: { name },
    create: { name, latestVersion: 1 },
    update: { latestVersion: { increment: 1 } },
  });
  const row = await tx.datasetVersion.create({
    data: {
      name,
      version: latestVersion,
      artifact,
      bytes,
      cases: report.cases.length,
      incidents: report.incidents,
      services: report.services.length,
      trainable: report.trainable.ok,
      report,
      createdBy: actor,
    },
    omit: { report: true },
  });
  return { ...toSummary(row), report };
}

/** `ref` is `name` for the latest version, or `name@3`. */
export async function getDataset(db: Queries, ref: string): Promise<StoredDataset> {
  const [name, version] = ref.split('@');
  const row = await db.datasetVersion.findFirst({
    where: { name, version: version ? Number(version) : undefined },
    orderBy: { version: 'desc' },
  });
  if (row) return { ...toSummary(row), report: row.report as DatasetReport };
  throw new NotFoundError(
    `there is no dataset "${ref}". See "forewarn dataset list", or upload it with "forewarn dataset add".`,
  );
}

export function listDatasets(db: Queries, query: PageQuery): Promise<Page<DatasetSummary>> {
  return findPage(
    'seq',
    query,
    (page) => db.datasetVersion.findMany({ ...page, omit: { report: true } }),
    toSummary,
  );
}

/** Holds the dataset until `tx` ends, so that naming it in a gate and deleting it take turns. */
export async function lockDataset(tx: Queries, ref: string): Promise<StoredDataset> {
  await tx.$executeRaw`SELECT FROM "Dataset" WHERE name = ${ref.split('@')[0]} FOR NO KEY UPDATE`;
  return getDataset(tx, ref);
}

/** Deletes `name@3`, or every version of `name`. Their numbers are not used again. */
export async function deleteDataset(tx: Queries, ref: string): Promise<void> {
  const { name, version } = await lockDataset(tx, ref);
  const isLatest = version === (await getDataset(tx, name)).version;
  const [gated] = await tx.$queryRaw<{ model: string }[]>`
    SELECT name AS model FROM "Model"
    WHERE gate->>'dataset' IN (${ref}, ${isLatest ? name : ref})
      OR split_part(gate->>'dataset', '@', 1) = ${ref}
    ORDER BY name LIMIT 1`;
  if (gated)
    throw new ConflictError(
      `the gate of model "${gated.model}" judges on dataset "${ref}". ` +
        `Give it another first, with "forewarn model gate ${gated.model} --dataset NAME", or --reset.`,
    );
  await tx.datasetVersion
    .deleteMany({ where: { name, version: ref === name ? undefined : version } })
    .catch(
      refuseIfReferredTo(
        `dataset "${ref}" is used by experiments, sweeps or model versions. Delete those first.`,
      ),
    );
}
