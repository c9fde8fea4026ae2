import type { Metrics } from './figures.ts';
import type { GateSource } from './gate-replay.ts';

/** Jobs that work on finished models, and belong to no experiment. */
export const TASK_NAMES = ['gate', 'recalibrate', 'graph-refresh'] as const;
export type TaskName = (typeof TASK_NAMES)[number];

/** What a task reads besides its labelled dataset, each by its SHA-256 and the task's name for it. */
export interface TaskInputs {
  models: Record<string, string>;
  datasets: Record<string, string>;
  /** For the gate: what each dataset is to it. */
  sources?: GateSource[];
}

/** What a graph refresh reports. A recalibration reports only `metrics`. */
export interface RefreshSummary {
  /** Of the new model. */
  metrics: Metrics;
  /** Of the model it came from, on the same cases. */
  currentMetrics: Metrics;
}
