import type { Row } from '@forewarn/telemetry';
import type { FeatureState } from './feature-state.ts';

/** One way from rows to frames. */
export interface Fold {
  advance(state: FeatureState, row: Row, isAlarmOn: boolean): void;
  /** More empty rows than this change nothing further. */
  gapRows: number;
}
