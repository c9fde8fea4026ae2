import {
  annotated,
  NotFoundError,
  resolveConfig,
  withPreset,
  type AnnotateRequest,
  type Config,
  type Experiment,
  type ExperimentQuery,
  type Page,
  type SubmitRequest,
} from '@forewarn/contracts';
import { getDataset, type Prisma, type Queries, type Row } from '@forewarn/store';
import { sort } from 'd3-array';
import { forgetEndings, keepEndings } from './endings.ts';
import { searchExperiments } from './experiment-search.ts';
import { readStages } from './jobs.ts';
import { logExperiments } from './logs.ts';
import { planJobs, type Pipeline } from './plan.ts';
import { lockSchedule, reschedule, reviveJobs, UNFINISHED } from './schedule.ts';
import { experimentTitle } from './titles.ts';

const logged = { id: true, status: true, error: true } as const;

async function toExperiments(db: Queries, rows: Row.Experiment[]): Promise<Experiment[]> {
  const stages = await readStages(
    db,
    rows.map(({ id }) => id),
  );
  const sweepIds = [...new Set(rows.flatMap(({ sweepId }) => sweepId ?? []))];
  const select = { id: true, name: true, seq: true };
  const sweeps = sweepIds.length
    ? await db.sweep.findMany({ where: { id: { in: sweepIds } }, select })
    : [];
  return rows.map((row) => ({
    id: row.id,
    name: row.name,
    title: experimentTitle(
      row,
      sweeps.find(({ id }) => id === row.sweepId),
    ),
    tags: row.tags,
    note: row.note,
    status: row.status,
    dataset: `${row.datasetName}@${row.datasetVersion}`,
    config: withPreset(row.config) as Config,
    sweep: row.sweepId,
    trial: row.trialNumber,
    stages: stages.get(row.id)!,
    metrics: row.metrics as Experiment['metrics'],
    error: row.error,
    createdBy: row.createdBy,
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
  }));
}

type Origin = Pick<Row.Experiment, 'createdBy'> &
  Partial<
    Pick<
      Row.Experiment,
      'name' | 'tags' | 'note' | 'sweepId' | 'trialNumber' | 'held' | 'awaitsRungs'
    >
  >;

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
      ...annotated({ tags: [], note: null }, { addTags: request.tags, note: request.note }),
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
  await keepEndings(tx, stopped);
}

/** Queues ended experiments again, and returns their number. Those of a sweep wait for a place. */
export function restartExperiments(
  tx: Queries,
  where: Prisma.ExperimentWhereInput,
): Promise<number> {
  return reschedule(tx, async () => {
    await reviveJobs(tx, { claims: { some: { experiment: where } } });
    await forgetEndings(tx, where);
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
  return (await toExperiments(db, [row]))[0]!;
}

export async function listExperiments(
  db: Queries,
  query: ExperimentQuery,
): Promise<Page<Experiment>> {
  const { items, next } = await searchExperiments(db, query);
  const rows = await db.experiment.findMany({ where: { seq: { in: items } } });
  return {
    items: await toExperiments(
      db,
      sort(rows, ({ seq }) => items.indexOf(seq)),
    ),
    next,
  };
}

export async function annotateExperiment(
  tx: Queries,
  id: string,
  request: AnnotateRequest,
): Promise<Experiment> {
  await lockSchedule(tx);
  const experiment = await getExperiment(tx, id);
  const data = annotated(experiment, request);
  await tx.experiment.updateMany({ where: { id }, data });
  return { ...experiment, ...data };
}
