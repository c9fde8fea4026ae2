import type { Prediction } from '@forewarn/contracts';
import type { ModelSetting } from '@forewarn/models';
import {
  alarmTiming,
  applyPolicy,
  calibrate,
  policyStep,
  type Calibration,
  type Observation,
  type PolicyStep,
  type SevereFaults,
} from '@forewarn/scoring';
import { servicesOf } from '@forewarn/telemetry';
import type { PreparedCase } from './artifacts.ts';

export type CaseWithObservations = PreparedCase & { observations: Observation[] };
export type CaseWithPredictions = CaseWithObservations & {
  services: number;
  predictions: Prediction[];
};

/** Calibrates on the validation cases, and takes all cases through the policy. */
export function replay(
  observed: CaseWithObservations[],
  { config, features, scoring }: ModelSetting,
  severe?: SevereFaults,
): {
  calibration: Calibration;
  step: PolicyStep;
  validation: CaseWithPredictions[];
  test: CaseWithPredictions[];
} {
  const { strideSeconds } = features.plan;
  const validation = observed.filter((c) => c.role !== 'test');
  const calibration = calibrate(validation, config, strideSeconds, scoring, severe);
  const step = policyStep(
    { ...calibration, features, scoring },
    alarmTiming(config, strideSeconds),
  );
  const replayed = (c: CaseWithObservations): CaseWithPredictions => ({
    ...c,
    services: servicesOf(c.timeline.series).length,
    predictions: [...applyPolicy(step, c.observations)],
  });
  return {
    calibration,
    step,
    validation: validation.map(replayed),
    test: observed.filter((c) => c.role === 'test').map(replayed),
  };
}
