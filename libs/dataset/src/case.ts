import type { BorrowedPeriod, FailureSource, Role } from '@forewarn/contracts';
import { sliceRecording, type Recording } from '@forewarn/telemetry';

/** An incident as the user recorded it: Unix seconds, with at least a start or a failure. */
export interface IncidentLabel {
  startSeconds: number | null;
  failureSeconds: number | null;
  endSeconds: number | null;
  service: string | null;
  fault: string | null;
  /** The file and row, for messages. */
  origin: string;
}

export interface Incident {
  /** When the fault began. */
  startSeconds: number;
  startEstimated: boolean;
  /** The start, or earlier where that is only an estimate. */
  healthyUntilSeconds: number;
  /** When users were hit. Null for a harmless fault, and where the outcome is unknown. */
  failureSeconds: number | null;
  /** The telemetry cannot tell whether users were hit, so the fault is neither harmless nor failing. */
  outcomeUnknown?: true;
  /** The recovery, where the label gives it. */
  endSeconds?: number;
  failureFrom: FailureSource | null;
  /** The start of the first bad sample, where the failure was found in the telemetry. */
  firstViolationSeconds: number | null;
  service: string | null;
  fault: string | null;
}

/** A stretch of telemetry with at most one incident, which lasts to its end. */
export interface Case {
  name: string;
  /** Empty, unless the dataset holds several. */
  system: string;
  /** SHA-256 of its times, series names and values, however the file spelled them. */
  fingerprint: string;
  role: Role;
  /** The fold that leaves this case out, where the role is `crossValidation`. */
  fold: number | null;
  recording: Recording;
  /** Where `recording` begins with rows of other cases: which, and the time of its own first row. */
  history?: { periods: BorrowedPeriod[]; untilSeconds: number };
  incident: Incident | null;
}

export interface Dependency {
  caller: string;
  callee: string;
}

/** Whether weights, features and the graph may be fitted on this case. */
export const isForFitting = ({ role }: { role: Role }): boolean =>
  role === 'train' || role === 'crossValidation';

export const hasFailure = ({ incident }: Pick<Case, 'incident'>): boolean =>
  incident !== null && incident.failureSeconds !== null;

/** Without what it borrowed, which may be a test case's. */
export const ownPart = ({ recording, history }: Pick<Case, 'recording' | 'history'>): Recording =>
  history ? sliceRecording(recording, history.untilSeconds, Infinity) : recording;

/** What was recorded before the incident, if there is one. */
export const healthyPart = (c: Pick<Case, 'recording' | 'history' | 'incident'>): Recording =>
  sliceRecording(ownPart(c), -Infinity, c.incident?.healthyUntilSeconds ?? Infinity);
