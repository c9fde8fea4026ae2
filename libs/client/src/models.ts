import {
  graphRefreshSchema,
  graphSummarySchema,
  graphVersionSchema,
  jobSchema,
  modelVersionSchema,
  pageSchema,
  pendingSchema,
  predictReplySchema,
  promoteReplySchema,
  promotionSchema,
  registeredModelSchema,
  type AnnotateRequest,
  type GatePolicyRequest,
  type GraphRefresh,
  type GraphSummary,
  type GraphVersion,
  type Job,
  type ModelVersion,
  type PredictQuery,
  type PredictReply,
  type PromoteReply,
  type PromoteRequest,
  type Promotion,
  type RefreshRequest,
  type RegisteredModel,
  type RegisterRequest,
  type RollbackRequest,
  type VersionSearch,
} from '@forewarn/contracts';
import { z } from 'zod';
import { pause, withQuery, type Transport, type Upload } from './transport.ts';

/** Told of the job that a call is waiting for, a few times a second. */
export type OnJob = (job: Job) => void;

export interface ModelCalls {
  /** With `fromVersion` and `graphVersion`, waits for the recalibration. */
  registerVersion(model: string, request: RegisterRequest, onJob?: OnJob): Promise<ModelVersion>;
  importVersion(model: string, modelFile: Upload): Promise<ModelVersion>;
  /** Waits for the gate. If that refuses, the RefusedError's `problem` has the `comparison`. */
  promote(model: string, request: PromoteRequest, onJob?: OnJob): Promise<PromoteReply>;
  rollBack(model: string, request?: RollbackRequest): Promise<RegisteredModel>;
  /** What `policy` leaves out goes back to its default. */
  setGate(model: string, policy: GatePolicyRequest): Promise<RegisteredModel>;
  listModels(): Promise<RegisteredModel[]>;
  getModel(model: string): Promise<RegisteredModel>;
  /** `tags` has commas between them. */
  listVersions(model: string, filter?: { tags?: string }): Promise<ModelVersion[]>;
  /** Among all models, oldest first. */
  findVersions(search: VersionSearch): Promise<ModelVersion[]>;
  annotateVersion(model: string, version: number, request: AnnotateRequest): Promise<ModelVersion>;
  getVersion(model: string, version: number): Promise<ModelVersion>;
  listHistory(model: string): Promise<Promotion[]>;
  /** The change that was in force at an ISO 8601 time, by default now. */
  getProduction(model: string, at?: string): Promise<Promotion>;
  listGraphs(model: string): Promise<GraphSummary[]>;
  getGraph(model: string, version: number, against?: number): Promise<GraphVersion>;
  /** Waits until the refresh has succeeded or failed. */
  refreshGraph(model: string, request?: RefreshRequest, onJob?: OnJob): Promise<GraphRefresh>;
  /** `telemetry` is a metrics file, or a tar.gz or zip of one case's files. */
  predict(model: string, telemetry: Upload, query?: PredictQuery): Promise<PredictReply>;
}

const POLL_MS = 300;

export const modelPath = (model: string): string => `/models/${encodeURIComponent(model)}`;

const isUnderWay = ({ status }: { status: string }): boolean =>
  ['waiting', 'queued', 'running'].includes(status);

export function modelCalls({ call, post, upload, list }: Transport): ModelCalls {
  /** Repeats a call that is answered with a job, each time that job has ended. */
  async function postAfterJob<T extends object>(
    reply: z.ZodType<T>,
    path: string,
    body: object,
    onJob?: OnJob,
  ): Promise<T> {
    for (;;) {
      const answer = await post(z.union([reply, pendingSchema]), path, body);
      if (!('job' in answer)) return answer;
      for (let { job } = answer; isUnderWay(job); job = await call(jobSchema, `/jobs/${job.id}`)) {
        onJob?.(job);
        await pause(POLL_MS);
      }
    }
  }

  return {
    registerVersion: (model, request, onJob) =>
      postAfterJob(modelVersionSchema, `${modelPath(model)}/versions`, request, onJob),
    importVersion: (model, file) => upload(modelVersionSchema, `${modelPath(model)}/import`, file),
    promote: (model, request, onJob) =>
      postAfterJob(promoteReplySchema, `${modelPath(model)}/promote`, request, onJob),
    rollBack: (model, request = {}) =>
      post(registeredModelSchema, `${modelPath(model)}/rollback`, request),
    setGate: (model, policy) =>
      call(registeredModelSchema, `${modelPath(model)}/gate`, {
        method: 'PUT',
        body: JSON.stringify(policy),
      }),
    listModels: () => list(registeredModelSchema, '/models'),
    getModel: (model) => call(registeredModelSchema, modelPath(model)),
    listVersions: (model, filter) =>
      list(modelVersionSchema, `${modelPath(model)}/versions`, filter),
    findVersions: async (search) =>
      (await call(pageSchema(modelVersionSchema), withQuery('/versions', search))).items,
    annotateVersion: (model, version, request) =>
      call(modelVersionSchema, `${modelPath(model)}/versions/${version}`, {
        method: 'PATCH',
        body: JSON.stringify(request),
      }),
    getVersion: (model, version) =>
      call(modelVersionSchema, `${modelPath(model)}/versions/${version}`),
    listHistory: (model) => list(promotionSchema, `${modelPath(model)}/history`),
    getProduction: (model, at) =>
      call(promotionSchema, withQuery(`${modelPath(model)}/production`, { at })),
    listGraphs: (model) => list(graphSummarySchema, `${modelPath(model)}/graphs`),
    getGraph: (model, version, against) =>
      call(graphVersionSchema, withQuery(`${modelPath(model)}/graphs/${version}`, { against })),
    async refreshGraph(model, request = {}, onJob) {
      const path = `${modelPath(model)}/graph-refresh`;
      let refresh = await post(graphRefreshSchema, path, request);
      while (isUnderWay(refresh)) {
        onJob?.(refresh.job);
        await pause(POLL_MS);
        refresh = await call(graphRefreshSchema, `${path}/${refresh.id}`);
      }
      return refresh;
    },
    predict: (model, telemetry, query = {}) =>
      upload(predictReplySchema, withQuery(`${modelPath(model)}/predict`, query), telemetry),
  };
}
