import {
  candidateSchema,
  incidentSchema,
  storedDatasetSchema,
  type Candidate,
  type CandidateRequest,
  type Incident,
  type IncidentLabelRequest,
  type IncidentQuery,
  type IncidentRequest,
  type RecordedDatasetRequest,
  type StoredDataset,
} from '@forewarn/contracts';
import { monitorPath } from './monitors.ts';
import type { Newest, Transport } from './transport.ts';

export interface IncidentCalls {
  listIncidents(query?: IncidentQuery & Newest): Promise<Incident[]>;
  getIncident(id: string): Promise<Incident>;
  /** One that no alarm was raised for. It is confirmed. */
  addIncident(request: IncidentRequest): Promise<Incident>;
  confirmIncident(id: string, corrections?: IncidentLabelRequest): Promise<Incident>;
  /** `revision` is the one that you saw. It is needed to replace another person's verdict. */
  dismissIncident(id: string, note?: string, revision?: number): Promise<Incident>;
  /** Stores what a monitor has recorded, labelled by the verdicts, as a dataset's next version. */
  recordDataset(monitor: string, request: RecordedDatasetRequest): Promise<StoredDataset>;
  requestCandidate(monitor: string, request: CandidateRequest): Promise<Candidate>;
  getCandidate(monitor: string, id: string): Promise<Candidate>;
  listCandidates(monitor: string): Promise<Candidate[]>;
}

const incidentPath = (id: string): string => `/incidents/${encodeURIComponent(id)}`;
const candidatesPath = (monitor: string): string => `${monitorPath(monitor)}/candidates`;

export function incidentCalls({ call, post, list }: Transport): IncidentCalls {
  return {
    listIncidents: (query) => list(incidentSchema, '/incidents', query),
    getIncident: (id) => call(incidentSchema, incidentPath(id)),
    addIncident: (request) => post(incidentSchema, '/incidents', request),
    confirmIncident: (id, corrections = {}) =>
      post(incidentSchema, `${incidentPath(id)}/confirm`, corrections),
    dismissIncident: (id, note, revision) =>
      post(incidentSchema, `${incidentPath(id)}/dismiss`, { note, revision }),
    recordDataset: (monitor, request) =>
      post(storedDatasetSchema, `${monitorPath(monitor)}/datasets`, request),
    requestCandidate: (monitor, request) => post(candidateSchema, candidatesPath(monitor), request),
    getCandidate: (monitor, id) =>
      call(candidateSchema, `${candidatesPath(monitor)}/${encodeURIComponent(id)}`),
    listCandidates: (monitor) => list(candidateSchema, candidatesPath(monitor)),
  };
}
