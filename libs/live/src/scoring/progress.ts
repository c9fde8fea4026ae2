import type { HealthProblem, RecordCounts } from '@forewarn/contracts';
import type { AssemblerState } from '@forewarn/telemetry';

export const NO_COUNTS: RecordCounts = {
  recorded: 0,
  late: 0,
  future: 0,
  invalid: 0,
  overLimit: 0,
};

/** Where a monitor's scoring stands. It is committed with the steps, scores and alerts that led to it. */
export interface Progress {
  assembler?: AssemblerState;
  /** That of the latest closed step. */
  stepSeconds?: number;
  /** Steps that end by this time close with no wait. */
  flushedSeconds?: number;
  /** When newer telemetry last came, by the server's clock. */
  heardSeconds?: number;
  counts: RecordCounts;
  /** The incident whose alarm is on. */
  incident?: { id: string; raisedSeconds: number };
  /** Since when each thing has been unlike the training data. */
  driftingSince: Record<string, number>;
  health: HealthProblem[];
}

export const initialProgress = (): Progress => ({
  counts: { ...NO_COUNTS },
  driftingSince: {},
  health: [],
});
