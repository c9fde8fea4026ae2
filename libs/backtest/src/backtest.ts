import type { Found, StatedSlo } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import type { Recording, SeriesKey } from '@forewarn/telemetry';
import type { Replay } from './alarms.ts';
import type { Comparison } from './compare.ts';

export interface Backtest extends Pick<Replay, 'alarms' | 'unknown'> {
  name: string;
  period: Period;
  recording: Recording;
  slo: StatedSlo;
  notes: string[];
  /** These three are known only of a Prometheus. */
  comparison?: Comparison;
  found?: Found;
  linkTo?(series: SeriesKey, period: Period): string | undefined;
}

export interface SystemOptions {
  system?: string;
  entryServices: string[];
}
