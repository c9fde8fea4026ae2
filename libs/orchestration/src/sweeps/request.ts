import { isDeepStrictEqual } from 'node:util';
import {
  isLowerBetter,
  sweepRequestSchema,
  VARIANT_KEY,
  type Sweep,
  type SweepRequest,
} from '@forewarn/contracts';
import { resolveSweep } from './settings.ts';

/** Their defaults follow the other keys, as the trials of a whole grid follow its parameters. */
const DERIVED_KEYS = ['metric', 'figures', 'study', 'maxTrials'] as const;

const USUAL_HALVING = sweepRequestSchema.shape.earlyStopping.parse(true);

function statedInFull(sweep: Sweep): SweepRequest {
  const { dataset, config, method, metric, variants, study, figures, maxTrials, earlyStopping } =
    sweep;
  const parameters = Object.entries(sweep.parameters)
    .filter(([key]) => key !== VARIANT_KEY)
    .map(([key, p]) => [key, 'values' in p ? p : { min: p.min, max: p.max, scale: p.scale }]);
  const usualGoal = isLowerBetter(metric.name) ? 'minimize' : 'maximize';
  return {
    dataset,
    config,
    method,
    metric: metric.goal === usualGoal ? { name: metric.name } : metric,
    parameters: Object.fromEntries(parameters),
    variants: Object.keys(variants).length > 0 ? variants : undefined,
    study,
    figures,
    maxTrials,
    maxSeconds: sweep.maxSeconds ?? undefined,
    maxConcurrent: sweep.maxConcurrent,
    earlyStopping: isDeepStrictEqual(earlyStopping, USUAL_HALVING) || (earlyStopping ?? undefined),
    seeds: sweep.seeds ?? undefined,
  };
}

function isDefault(sweep: Sweep, key: (typeof DERIVED_KEYS)[number]): boolean {
  // Every point is drawn to check a request, so one must do wherever their number is not in question.
  const request = { ...statedInFull(sweep), maxTrials: 1, [key]: undefined };
  try {
    return isDeepStrictEqual(resolveSweep(sweepRequestSchema.parse(request))[key], sweep[key]);
  } catch {
    return false;
  }
}

/** A request that runs the sweep again. It states no derived default, so that it can be changed. */
export function requestOf(sweep: Sweep): SweepRequest {
  const derived = DERIVED_KEYS.filter((key) => isDefault(sweep, key));
  return { ...statedInFull(sweep), ...Object.fromEntries(derived.map((key) => [key, undefined])) };
}
