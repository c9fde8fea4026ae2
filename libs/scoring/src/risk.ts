// risk = P(a fault is active) × P(it reaches users within the horizon | it is). Each factor is a
// logistic regression on what the network says, fitted on cases that the network never saw.
import type { Scoring } from '@forewarn/contracts';
import { sigmoid } from '@forewarn/models';
import { z } from 'zod';
import type { Observed, ObservedCase } from './observe.ts';

export const riskModelSchema = z.object({
  /** For `faultInputs`. */
  fault: z.array(z.number()).length(2),
  /** For `harmInputs`. */
  harm: z.array(z.number()).length(4),
});
export type RiskModel = z.output<typeof riskModelSchema>;

/** The fit stops when no weight moves by more than the tolerance. */
const MAX_SWEEPS = 100;
const TOLERANCE = 1e-3;

type Scales = Scoring['risk'];

const faultInputs = (
  { signals }: Observed,
  { maxFaultLogit, faultLogitScale }: Scales,
): number[] => [
  1,
  Math.max(-maxFaultLogit, Math.min(maxFaultLogit, signals.faultLogit)) / faultLogitScale,
];

function harmInputs({ signals, strain, faultAgeSeconds }: Observed, scales: Scales): number[] {
  const failing = Math.tanh(signals.failureLogit! / scales.failureLogitScale);
  const [strained, freshness] =
    strain === null
      ? [scales.unmeasuredStrainShare * failing, scales.unmeasuredFreshness]
      : [Math.tanh(scales.strainGain * strain), Math.exp(-faultAgeSeconds / scales.freshSeconds)];
  return [1, scales.failureGain * failing, strained, freshness];
}

const chance = (weights: number[], inputs: number[]): number =>
  sigmoid(weights.reduce((logit, weight, i) => logit + weight * inputs[i]!, 0));

/** What the warning threshold is set on. While users are beyond their limit, less is needed to warn. */
export const faultSignal = (
  model: RiskModel | null,
  { signals, strain }: Observed,
  { strainedLogits, strainGain }: Scales,
): number =>
  signals.faultLogit +
  (model ? strainedLogits * Math.tanh(strainGain * Math.max(0, strain ?? 0)) : 0);

/** With no risk model, the network's own failure logit. Null where it has none. */
export function riskLogit(
  model: RiskModel | null,
  observed: Observed,
  scales: Scales,
): number | null {
  if (!model) return observed.signals.failureLogit;
  const risk =
    chance(model.fault, faultInputs(observed, scales)) *
    chance(model.harm, harmInputs(observed, scales));
  return Math.log(risk / (1 - risk));
}

export function fitRisk(
  cases: ObservedCase[],
  horizonSeconds: number,
  strideSeconds: number,
  { risk: scales, calibration }: Scoring,
): RiskModel {
  const fault: Sample[] = [];
  const harm: Sample[] = [];
  for (const { observations, incident, strideSeconds: own = strideSeconds } of cases)
    for (const observed of observations) {
      const weight = Math.min(1, own / calibration.independentSeconds);
      const { timeSeconds } = observed;
      const untilFailure = (incident?.failureSeconds ?? Infinity) - timeSeconds;
      if (!('signals' in observed) || untilFailure <= 0) continue;
      if (!incident || timeSeconds < incident.healthyUntilSeconds)
        fault.push({ inputs: faultInputs(observed, scales), truth: false, weight });
      else if (timeSeconds >= incident.startSeconds) {
        fault.push({ inputs: faultInputs(observed, scales), truth: true, weight });
        if (!incident.outcomeUnknown)
          harm.push({
            inputs: harmInputs(observed, scales),
            truth: untilFailure <= horizonSeconds,
            weight,
          });
      }
    }
  const { faultPrior, harmPrior, priorDeviation } = calibration;
  return {
    fault: regress(fault, faultPrior, priorDeviation),
    harm: regress(harm, harmPrior, priorDeviation),
  };
}

interface Sample {
  inputs: number[];
  truth: boolean;
  weight: number;
}

/** The most probable weights under a normal prior, by Newton's method on one weight at a time. */
function regress(samples: Sample[], prior: number[], priorDeviation: number): number[] {
  const weights = [...prior];
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    const before = [...weights];
    weights.forEach((weight, i) => {
      let curvature = priorDeviation ** -2;
      let slope = curvature * (weight - prior[i]!);
      for (const { inputs, truth, weight: sampleWeight } of samples) {
        const p = chance(weights, inputs);
        slope += sampleWeight * (p - Number(truth)) * inputs[i]!;
        curvature += sampleWeight * p * (1 - p) * inputs[i]! ** 2;
      }
      // Far from the answer the curvature vanishes, and a full step would overshoot.
      weights[i] = weight - Math.max(-0.5, Math.min(0.5, slope / curvature));
    });
    if (weights.every((weight, i) => Math.abs(weight - before[i]!) < TOLERANCE)) break;
  }
  return weights;
}
