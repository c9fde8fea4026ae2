import { max, sum } from 'd3-array';
import type { Logits } from '../batch.ts';

/** A window's target, with the culprit as a position among its services, or -1. */
export interface WindowTarget {
  failing: boolean | null;
  faulty: boolean | null;
  culprit: number;
}

export interface LossWeights {
  positive: number;
  responsibility: number;
  /**
   * Of "a fault is active here", for each service. It holds the fault logit near even odds for as long as the
   * source is in doubt, however plain the fault. On a system never seen it mostly is, so a pooled model has none.
   */
  here: number;
}

export const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit));
const softplus = (x: number): number => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));

/** The logit that any service is at fault, if at most one is. */
export function logSumExp(logits: Iterable<number>): number {
  const top = max(logits) ?? NaN;
  return top + Math.log(sum(logits, (logit) => Math.exp(logit - top)));
}

export function softmax(logits: Iterable<number>): number[] {
  const total = logSumExp(logits);
  return Array.from(logits, (logit) => Math.exp(logit - total));
}

/** Eq. 12 to 14, plus a per-service "a fault is active here" term where the targets give one. */
export function jointLoss(
  logits: Logits,
  windowOffsets: Int32Array,
  targets: WindowTarget[],
  weights: LossWeights,
): { value: number; gradient: Logits } {
  let value = 0;
  const gradient = {
    failure: new Float32Array(logits.failure.length),
    responsibility: new Float32Array(logits.responsibility.length),
  };
  const addBinary = (head: keyof Logits, at: number, truth: boolean, weight: number): void => {
    const logit = logits[head][at]!;
    value += weight * softplus(truth ? -logit : logit);
    gradient[head][at]! += weight * (sigmoid(logit) - Number(truth));
  };
  const perWindow = 1 / targets.length;
  const perRanked = weights.responsibility / targets.filter((target) => target.culprit >= 0).length;

  targets.forEach(({ failing, faulty, culprit }, b) => {
    const first = windowOffsets[b]!;
    const scores = logits.responsibility.subarray(first, windowOffsets[b + 1]);
    const shares = softmax(scores);
    const addToScores = (slope: (v: number) => number): void =>
      scores.forEach((_, v) => (gradient.responsibility[first + v]! += slope(v)));

    // Eq. 12
    if (failing !== null)
      addBinary('failure', b, failing, perWindow * (failing ? weights.positive : 1));

    // Eq. 13
    if (culprit >= 0) {
      value += perRanked * (logSumExp(scores) - scores[culprit]!);
      addToScores((v) => perRanked * (shares[v]! - Number(v === culprit)));
    }

    if (faulty === null) return;
    // "Somewhere" is taught apart from "here": a plain fault with an unclear source must still warn.
    const somewhere = logSumExp(scores);
    value += perWindow * softplus(faulty ? -somewhere : somewhere);
    addToScores((v) => perWindow * (sigmoid(somewhere) - Number(faulty)) * shares[v]!);
    if (!faulty || culprit >= 0)
      scores.forEach((_, v) =>
        addBinary('responsibility', first + v, v === culprit, weights.here * perWindow),
      );
  });
  return { value, gradient };
}
