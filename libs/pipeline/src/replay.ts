import type { Prediction } from '@forewarn/contracts';
import { settingFor, type ModelSetting } from '@forewarn/models';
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

/** The alarm policy for a case, on its own grid. */
export function policyFor(
  c: PreparedCase,
  setting: ModelSetting,
  calibration: Calibration,
): PolicyStep {
  const { config, features, scoring } = settingFor(setting, c.timeline);
  return policyStep({ ...calibration, features, scoring }, alarmTiming(config, c.strideSeconds));
}

export const calibrateOn = (
  observed: CaseWithObservations[],
  { config, features, scoring }: ModelSetting,
  severe?: SevereFaults,
): Calibration =>
  calibrate(
    observed.filter((c) => c.role !== 'test'),
    config,
    features.plan.strideSeconds,
    scoring,
    severe,
  );

/** Takes all cases through the policy. */
export function replay(
  observed: CaseWithObservations[],
  setting: ModelSetting,
  calibration: Calibration,
): { validation: CaseWithPredictions[]; test: CaseWithPredictions[] } {
  const replayed = (c: CaseWithObservations): CaseWithPredictions => ({
    ...c,
    services: servicesOf(c.timeline.series).length,
    predictions: [...applyPolicy(policyFor(c, setting, calibration), c.observations)],
  });
  return {
    validation: observed.filter((c) => c.role !== 'test').map(replayed),
    test: observed.filter((c) => c.role === 'test').map(replayed),
  };
}
