import {
  annotateRequestSchema,
  evaluationSchema,
  experimentIdSchema,
  experimentQuerySchema,
  experimentSchema,
  fineTuningConfig,
  jobDetailSchema,
  jobQuerySchema,
  jobSchema,
  NotFoundError,
  pageSchema,
  sha256Schema,
  submitRequestSchema,
  type Experiment,
  type SubmitRequest,
} from '@forewarn/contracts';
import {
  annotateExperiment,
  cancelExperiment,
  getExperiment,
  getJobDetail,
  listExperiments,
  listJobs,
  retryExperiment,
  submitExperiment,
} from '@forewarn/orchestration';
import { getChosenOrProduction, isStarterFile, storeStarter } from '@forewarn/registry';
import { readEvaluation } from '@forewarn/scoring';
import { readArtifact, type ArtifactStore, type Queries } from '@forewarn/store';
import { z } from 'zod';
import { commitAndDispatch } from '../dispatch.ts';
import { get, patch, post, type Route, type Services } from '../route.ts';

const experiment = z.object({ id: experimentIdSchema });
const job = z.object({ id: sha256Schema });

/** Pins the model that `from` names, by its file's hash. */
async function withParent(
  db: Queries,
  artifacts: ArtifactStore,
  { from, ...request }: SubmitRequest,
): Promise<SubmitRequest> {
  if (!from) return request;
  const [name, version] = from.split('@');
  const parent = await getChosenOrProduction(db, name!, version ? Number(version) : undefined);
  if (await isStarterFile(parent.artifact)) await storeStarter(artifacts);
  return { ...request, config: fineTuningConfig(parent.config, parent.artifact, request.config) };
}

export function readModelFile(
  artifacts: ArtifactStore,
  { id, status, stages }: Experiment,
): Promise<Uint8Array> {
  const artifact = stages.find(({ stage }) => stage === 'evaluate')?.artifact;
  if (!artifact)
    throw new NotFoundError(`experiment ${id} has no evaluation: its status is ${status}.`);
  return readArtifact(artifacts, artifact);
}

export function experimentRoutes(services: Services): Route[] {
  const { db, pipeline, artifacts } = services;
  return [
    get(
      '/experiments',
      {
        summary: 'List experiments',
        scope: 'read',
        query: experimentQuerySchema,
        reply: pageSchema(experimentSchema),
      },
      ({ query }) => listExperiments(db, query),
    ),
    get(
      '/experiments/:id',
      { summary: 'Get an experiment', scope: 'read', params: experiment, reply: experimentSchema },
      ({ params }) => getExperiment(db, params.id),
    ),
    patch(
      '/experiments/:id',
      {
        summary: "Change an experiment's tags or note",
        scope: 'submit',
        params: experiment,
        body: annotateRequestSchema,
        reply: experimentSchema,
      },
      (call) => call.commit((tx) => annotateExperiment(tx, call.params.id, call.body)),
    ),
    get(
      '/experiments/:id/evaluation',
      {
        summary: "Get an experiment's breakdowns, curves and outcome of each case",
        scope: 'read',
        params: experiment,
        reply: evaluationSchema,
      },
      async ({ params: { id } }) =>
        readEvaluation(await readModelFile(artifacts, await getExperiment(db, id))),
    ),
    get(
      '/jobs',
      { summary: 'List jobs', scope: 'read', query: jobQuerySchema, reply: pageSchema(jobSchema) },
      ({ query }) => listJobs(db, query),
    ),
    get(
      '/jobs/:id',
      {
        summary: 'Get a job, with its loss curve and log',
        scope: 'read',
        params: job,
        reply: jobDetailSchema,
      },
      ({ params }) => getJobDetail(db, params.id),
    ),
    post(
      '/experiments',
      {
        summary: 'Submit an experiment',
        scope: 'submit',
        body: submitRequestSchema,
        status: 202,
        reply: experimentSchema,
      },
      (call) =>
        commitAndDispatch(services, call, async (tx) =>
          submitExperiment(tx, pipeline, await withParent(tx, artifacts, call.body), call.actor),
        ),
    ),
    post(
      '/experiments/:id/cancel',
      {
        summary: 'Cancel an experiment',
        scope: 'submit',
        params: experiment,
        reply: experimentSchema,
      },
      (call) =>
        commitAndDispatch(services, call, (tx) => cancelExperiment(tx, pipeline, call.params.id)),
    ),
    post(
      '/experiments/:id/retry',
      {
        summary: 'Run the stages that a failed or cancelled experiment did not finish',
        scope: 'submit',
        params: experiment,
        status: 202,
        reply: experimentSchema,
      },
      (call) =>
        commitAndDispatch(services, call, (tx) => retryExperiment(tx, pipeline, call.params.id)),
    ),
  ];
}
