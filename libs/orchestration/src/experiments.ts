import {
  NotFoundError,
  resolveConfig,
  type Config,
  type Experiment,
  type ExperimentQuery,
  type Page,
  type SubmitRequest,
} from '@forewarn/contracts';
import { findPage, getDataset, type Prisma, type Queries, type Row } from '@forewarn/store';
import { readStages } from './jobs.ts';
import { logExperiments } from './logs.ts';
import { planJobs, type Pipeline } from './plan.ts';
import { reschedule, reviveJobs, UNFINISHED } from './schedule.ts';

const logged = { id: true, status: true, error: true } as const;

function toExperiment(row: Row.Experiment, stages: Experiment['stages']): Experiment {
  return {
    id: row.id,
    name: row.name,
    status: row.status,
    dataset: `${row.datasetName}@${row.datasetVersion}`,
    config: row.config as Experiment['config'],
    sweep: row.sweepId,
    trial: row.trialNumber,
    stages,
    metrics: row.metrics as Experiment['metrics'],
    error: row.error,
    createdBy: row.createdBy,
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
  };
}

type Origin = Pick<Row.Experiment, 'createdBy'> &
  Partial<Pick<Row.Experiment, 'name' | 'sweepId' | 'trialNumber' | 'held' | 'awaitsRungs'>>;

/** Records an experiment and claims its jobs. Reschedule afterwards. */
export async function createExperiment(
  tx: Queries,
  pipeline: Pipeline,
  dataset: { name: string; version: number; artifact: string },
  config: Config,
  origin: Origin,
): Promise<string> {
  const jobs = planJobs(pipeline, dataset.artifact, config);
  const shared = { config, datasetArtifact: dataset.artifact, codeVersion: pipeline.codeVersion };
  const ours = { id: { in: jobs.map((job) => job.id) } };
  const reusable = await tx.job.findMany({
    where: { ...ours, status: { notIn: ['failed', 'cancelled'] } },
    select: { id: true },
  });
  await tx.job.createMany({
    data: jobs.map((job) => ({ ...job, ...shared })),
    skipDuplicates: true,
  });
  await reviveJobs(tx, ours);
  const claims = jobs.map((job) => ({
    jobId: job.id,
    reused: reusable.some((other) => other.id === job.id),
  }));
  const experiment = await tx.experiment.create({
    data: {
      ...origin,
      datasetName: dataset.name,
      datasetVersion: dataset.version,
      config,
      claims: { createMany: { data: claims } },
    },
    select: logged,
  });
  await logExperiments(tx, [experiment]);
  return experiment.id;
}

/** Dispatch once `tx` has committed. */
export async function submitExperiment(
  tx: Queries,
  pipeline: Pipeline,
  request: SubmitRequest,
  actor: string,
): Promise<Experiment> {
  const config = resolveConfig(request.config);
  const id = await reschedule(tx, async () =>
    createExperiment(tx, pipeline, await getDataset(tx, request.dataset), config, {
      name: request.name,
      createdBy: actor,
    }),
  );
  return getExperiment(tx, id);
}

/** Drops the claims of the unfinished experiments among `where`. Reschedule afterwards. */
export async function stopExperiments(
  tx: Queries,
  where: Prisma.ExperimentWhereInput,
  status: 'cancelled' | 'pruned',
): Promise<void> {
  const stopped = await tx.experiment.updateManyAndReturn({
    where: { ...where, ...UNFINISHED },
    data: { status, finishedAt: new Date() },
    select: logged,
  });
  await logExperiments(tx, stopped);
}

/** Queues ended experiments again, and returns their number. Those of a sweep wait for a place. */
export function restartExperiments(
  tx: Queries,
  where: Prisma.ExperimentWhereInput,
): Promise<number> {
  return reschedule(tx, async () => {
    await reviveJobs(tx, { claims: { some: { experiment: where } } });
    await tx.experiment.updateMany({
      where: { AND: [where, { sweepId: { not: null } }] },
      data: { held: true },
    });
    const restarted = await tx.experiment.updateManyAndReturn({
      where,
      data: { status: 'queued', error: null, finishedAt: null },
      select: logged,
    });
    await logExperiments(tx, restarted);
    return restarted.length;
  });
}

export async function getExperiment(db: Queries, id: string): Promise<Experiment> {
  const row = await db.experiment.findUnique({ where: { id } });
  if (!row)
    throw new NotFoundError(
      `there is no experiment ${id}. Use the id that "forewarn run" printed.`,
    );
  return toExperiment(row, (await readStages(db, [row.id])).get(row.id)!);
}

export async function listExperiments(
  db: Queries,
  query: ExperimentQuery,
): Promise<Page<Experiment>> {
  const sweepId = query.sweep === 'none' ? null : query.sweep;
  const { items, next } = await findPage(
    'seq',
    query,
    (page) =>
      db.experiment.findMany({
        ...page,
        where: { ...page.where, status: query.status, sweepId },
      }),
    (row) => row,
  );
  const stages = await readStages(
    db,
    items.map((row) => row.id),
  );
  return { items: items.map((row) => toExperiment(row, stages.get(row.id)!)), next };
}
