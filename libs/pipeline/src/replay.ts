import type { Config, Prediction } from '@forewarn/contracts';
import {
  alarmTiming,
  applyPolicy,
  calibrate,
  policyStep,
  type Calibration,
  type Observation,
} from '@forewarn/scoring';
import { servicesOf } from '@forewarn/telemetry';
import type { PreparedCase } from './artifacts.ts';

export type Observed = PreparedCase & { observations: Observation[] };
export type Replayed = Observed & { services: number; predictions: Prediction[] };

/** Calibrates on the validation cases, and takes all cases through the policy. */
export function replay(
  observed: Observed[],
  config: Config,
  strideSeconds: number,
): { calibration: Calibration; validation: Replayed[]; test: Replayed[] } {
  const validation = observed.filter((c) => c.role !== 'test');
  const calibration = calibrate(validation, config, strideSeconds);
  const step = policyStep(calibration, alarmTiming(config, strideSeconds));
  const replayed = (c: Observed): Replayed => ({
    ...c,
    services: servicesOf(c.timeline.series).length,
    predictions: [...applyPolicy(step, c.observations)],
  });
  return {
    calibration,
    validation: validation.map(replayed),
    test: observed.filter((c) => c.role === 'test').map(replayed),
  };
}
