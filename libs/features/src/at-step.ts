import type { Config } from '@forewarn/contracts';
import type { Recording } from '@forewarn/telemetry';
import { median, pairs } from 'd3-array';
import type { FeatureSchema } from './feature-schema.ts';
import { planSampling } from './sampling-plan.ts';

/** A pooled model on the grid of telemetry that was recorded at this step. Any other keeps its own. */
export function atStep<Model extends { config: Config; features: FeatureSchema }>(
  model: Model,
  recordedStepSeconds: number,
): Model {
  const { config, features } = model;
  if (!features.pooled) return model;
  const plan = planSampling(config, recordedStepSeconds);
  return plan.stepSeconds === features.plan.stepSeconds
    ? model
    : { ...model, features: { ...features, plan } };
}

/** How far back a decision looks. */
export const windowSecondsOf = ({ plan, pooled }: FeatureSchema): number =>
  Math.max(plan.windowSamples * plan.stepSeconds, pooled?.lasting.longSeconds ?? 0);

/** The step to give `atStep`. Coarse metrics do not hold back logs and spans that are binned finely. */
export function gridSecondsOf({ times, series, stepSeconds }: Recording): number {
  if (series.every(({ modality }) => modality === 'metrics')) return stepSeconds;
  return Math.min(stepSeconds, median(pairs(times, (a, b) => b - a)) ?? stepSeconds);
}
