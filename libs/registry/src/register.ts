// The ways in which a version comes about, apart from a graph refresh.
import {
  ConflictError,
  NotFoundError,
  type Config,
  type Metrics,
  type ModelVersion,
  type RefreshSummary,
  type StageName,
} from '@forewarn/contracts';
import { getSweep } from '@forewarn/orchestration';
import { getDataset, type Queries, type Row } from '@forewarn/store';
import { findGraph } from './graphs.ts';
import { requireTask } from './jobs.ts';
import { lockOrCreateModel, type Requester } from './models.ts';
import { addVersion, getVersion } from './versions.ts';

async function whyNoExperiment(db: Queries, id: string): Promise<string> {
  if (!(await db.sweep.count({ where: { id } })))
    return `there is no experiment ${id}. Use the id that "forewarn run" printed.`;
  const { best } = await getSweep(db, id);
  const remedy = best
    ? `Register its best trial's experiment, ${best.experiment}`
    : `It has no best trial; "forewarn leaderboard ${id}" lists its experiments`;
  return `${id} is a sweep, not an experiment. ${remedy}.`;
}

/** An experiment that is a version of this model already gives that version again. */
export async function registerExperiment(
  tx: Queries,
  model: string,
  id: string,
  actor: string,
): Promise<ModelVersion> {
  const experiment = await tx.experiment.findUnique({
    where: { id },
    include: { claims: { include: { job: true } } },
  });
  if (!experiment) throw new NotFoundError(await whyNoExperiment(tx, id));
  if (experiment.status !== 'succeeded')
    throw new ConflictError(
      `experiment ${id} has status "${experiment.status}". Only one that has succeeded can be registered.`,
    );
  await lockOrCreateModel(tx, model);
  const earlier = await tx.modelVersion.findFirst({
    where: { modelName: model, origin: 'experiment', experimentId: id },
    orderBy: { version: 'asc' },
  });
  if (earlier) return getVersion(tx, model, earlier.version);
  const jobOf = (stage: StageName): Row.Job =>
    experiment.claims.find((claim) => claim.job.stage === stage)!.job;
  const dataset = `${experiment.datasetName}@${experiment.datasetVersion}`;
  return addVersion(tx, {
    model,
    origin: 'experiment',
    fromVersion: null,
    experiment: id,
    dataset,
    graphDataset: dataset,
    graphArtifact: jobOf('graph-fit').artifact!,
    config: experiment.config as Config,
    artifact: jobOf('evaluate').artifact!,
    metrics: experiment.metrics as Metrics,
    codeVersion: jobOf('evaluate').codeVersion,
    createdBy: actor,
  });
}

/** The dataset whose validation cases set a version's thresholds. */
export async function calibrationArtifact(db: Queries, base: ModelVersion): Promise<string> {
  if (base.dataset) return (await getDataset(db, base.dataset)).artifact;
  throw new ConflictError(
    `version ${base.version} of "${base.model}" was imported, so the server lacks the cases to ` +
      'recalibrate it on. Upload its dataset and train it here with "forewarn run".',
  );
}

/** An earlier version's weights with another graph. Throws TaskNeeded until they are recalibrated. */
export async function registerWithGraph(
  tx: Queries,
  model: string,
  { fromVersion, graphVersion }: { fromVersion: number; graphVersion: number },
  { actor, codeVersion }: Requester,
): Promise<ModelVersion> {
  const base = await getVersion(tx, model, fromVersion);
  const graph = await findGraph(tx, model, graphVersion);
  const job = await requireTask(tx, {
    task: 'recalibrate',
    datasetArtifact: await calibrationArtifact(tx, base),
    inputs: { models: { weights: base.artifact, graph: graph.modelArtifact }, datasets: {} },
    codeVersion,
  });
  return addVersion(tx, {
    ...base,
    origin: 'regraph',
    fromVersion,
    graphArtifact: graph.artifact,
    artifact: job.artifact!,
    metrics: (job.summary as Pick<RefreshSummary, 'metrics'>).metrics,
    codeVersion,
    createdBy: actor,
  });
}

/** A model file that is known to load, and whose graph is stored. */
export function registerImport(
  tx: Queries,
  model: string,
  file: { artifact: string; graphArtifact: string; config: Config; metrics?: Metrics | null },
  actor: string,
): Promise<ModelVersion> {
  return addVersion(tx, {
    ...file,
    model,
    origin: 'import',
    fromVersion: null,
    experiment: null,
    dataset: null,
    graphDataset: null,
    metrics: file.metrics ?? null,
    codeVersion: null,
    createdBy: actor,
  });
}
