import {
  caseReplaySchema,
  evaluationSchema,
  experimentSchema,
  jobDetailSchema,
  logEntrySchema,
  pageSchema,
  workerSchema,
  type AnnotateRequest,
  type CaseReplay,
  type Evaluation,
  type Experiment,
  type ExperimentFilter,
  type JobDetail,
  type LogEntry,
  type SubmitRequest,
  type WorkerStatus,
} from '@forewarn/contracts';
import { withQuery, type Newest, type Transport } from './transport.ts';

export interface ExperimentCalls {
  submitExperiment(request: SubmitRequest): Promise<Experiment>;
  getExperiment(id: string): Promise<Experiment>;
  getEvaluation(id: string): Promise<Evaluation>;
  replayCase(id: string, caseName: string): Promise<CaseReplay>;
  listExperiments(filter?: Newest & ExperimentFilter): Promise<Experiment[]>;
  annotateExperiment(id: string, request: AnnotateRequest): Promise<Experiment>;
  cancelExperiment(id: string): Promise<Experiment>;
  retryExperiment(id: string): Promise<Experiment>;
  getExperimentLog(id: string, newest?: Newest): Promise<LogEntry[]>;
  getJob(id: string): Promise<JobDetail>;
  listWorkers(): Promise<WorkerStatus[]>;
}

const at = (id: string): string => `/experiments/${encodeURIComponent(id)}`;

export function experimentCalls({ call, list, post }: Transport): ExperimentCalls {
  return {
    submitExperiment: (request) => post(experimentSchema, '/experiments', request),
    getExperiment: (id) => call(experimentSchema, at(id)),
    getEvaluation: (id) => call(evaluationSchema, `${at(id)}/evaluation`),
    replayCase: (id, name) => call(caseReplaySchema, withQuery(`${at(id)}/replay`, { case: name })),
    listExperiments: (filter) => list(experimentSchema, '/experiments', filter),
    annotateExperiment: (id, request) =>
      call(experimentSchema, at(id), { method: 'PATCH', body: JSON.stringify(request) }),
    cancelExperiment: (id) => post(experimentSchema, `${at(id)}/cancel`, {}),
    retryExperiment: (id) => post(experimentSchema, `${at(id)}/retry`, {}),
    getExperimentLog: (id, newest) => list(logEntrySchema, `${at(id)}/logs`, newest),
    listWorkers: async () => (await call(pageSchema(workerSchema), '/workers')).items,
    getJob: (id) => call(jobDetailSchema, `/jobs/${encodeURIComponent(id)}`),
  };
}
