// risk = P(a fault is active) × P(it reaches users within the horizon | it is). Each factor is a
// logistic regression on what the network says, fitted on cases that the network never saw.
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

/**
 * Where the fit starts, and stays unless the cases say otherwise: a dozen incidents are too few to
 * fit on alone. These are rounded from a fit on validation cases of three benchmark systems.
 */
const PRIOR: RiskModel = { fault: [-0.7, 2.2], harm: [-0.5, 0.8, 2.7, 3] };
const PRIOR_DEVIATION = 0.5;
/** Readings close in time say the same thing, so this much of them counts as one observation. */
const INDEPENDENT_SECONDS = 300;
/** Most faults that hurt users do so within a few times this. One that has spared them so long seldom will. */
const FRESH_SECONDS = 60;
/** Age says nothing where users' harm is not measured, so every fault is then as fresh as a typical one. */
const TYPICAL_FRESHNESS = 0.2;
const STRAINED_LOGITS = 4;
const MAX_SWEEPS = 100;
const TOLERANCE = 1e-3;

// Every input is bounded, so that no one of them can overrule the rest.
const faultInputs = ({ signals }: Observed): number[] => [
  1,
  Math.max(-10, Math.min(10, signals.faultLogit)) / 3,
];

function harmInputs({ signals, strain, faultAgeSeconds }: Observed): number[] {
  const failing = Math.tanh(signals.failureLogit! / 6);
  // With no entry service measured, the network's opinion stands in for its strain, at half the weight.
  if (strain === null) return [1, 2 * failing, failing / 2, TYPICAL_FRESHNESS];
  return [1, 2 * failing, Math.tanh(4 * strain), Math.exp(-faultAgeSeconds / FRESH_SECONDS)];
}

const chance = (weights: number[], inputs: number[]): number =>
  sigmoid(weights.reduce((logit, weight, i) => logit + weight * inputs[i]!, 0));

/** What the warning threshold is set on. While users are beyond their limit, less is needed to warn. */
export const faultSignal = (model: RiskModel | null, { signals, strain }: Observed): number =>
  signals.faultLogit + (model ? STRAINED_LOGITS * Math.tanh(4 * Math.max(0, strain ?? 0)) : 0);

/** With no risk model, the network's own failure logit. Null where it has none. */
export function riskLogit(model: RiskModel | null, observed: Observed): number | null {
  if (!model) return observed.signals.failureLogit;
  const risk =
    chance(model.fault, faultInputs(observed)) * chance(model.harm, harmInputs(observed));
  return Math.log(risk / (1 - risk));
}

export function fitRisk(
  cases: ObservedCase[],
  horizonSeconds: number,
  strideSeconds: number,
): RiskModel {
  const fault: Sample[] = [];
  const harm: Sample[] = [];
  for (const { observations, incident } of cases)
    for (const observed of observations) {
      const { timeSeconds } = observed;
      const untilFailure = (incident?.failureSeconds ?? Infinity) - timeSeconds;
      if (!('signals' in observed) || untilFailure <= 0) continue;
      if (!incident || timeSeconds < incident.healthyUntilSeconds)
        fault.push({ inputs: faultInputs(observed), truth: false });
      else if (timeSeconds >= incident.startSeconds) {
        fault.push({ inputs: faultInputs(observed), truth: true });
        if (!incident.outcomeUnknown)
          harm.push({ inputs: harmInputs(observed), truth: untilFailure <= horizonSeconds });
      }
    }
  const weight = Math.min(1, strideSeconds / INDEPENDENT_SECONDS);
  return { fault: regress(fault, weight, PRIOR.fault), harm: regress(harm, weight, PRIOR.harm) };
}

interface Sample {
  inputs: number[];
  truth: boolean;
}

/** The most probable weights under a normal prior, by Newton's method on one weight at a time. */
function regress(samples: Sample[], sampleWeight: number, prior: number[]): number[] {
  const weights = [...prior];
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    const before = [...weights];
    weights.forEach((weight, i) => {
      let curvature = PRIOR_DEVIATION ** -2;
      let slope = curvature * (weight - prior[i]!);
      for (const { inputs, truth } of samples) {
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
