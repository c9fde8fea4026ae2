// The least fault of each kind that a model warns of. It is found by halving, so few sizes are tried.
import { PLANTED_KINDS, type PlantedKind, type Sensitivity } from '@forewarn/contracts';

const FACTORS = [1.1, 1.2, 1.35, 1.5, 1.8, 2.2, 2.6, 3, 4, 5, 7, 10, 14, 20];

const SIZES: Record<PlantedKind, number[]> = {
  latency: FACTORS,
  errors: [0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5],
  resources: FACTORS,
};

/** Faults that no team would want to miss, least first. */
export const SEVERE_SIZES: Record<PlantedKind, number[]> = {
  latency: [5, 10, 20],
  errors: [0.2, 0.5],
  resources: [5, 10, 20],
};

/** One place for a fault, where the model is quiet without one. */
export interface FaultTrial {
  kind: PlantedKind;
  warns(size: number): boolean;
}

/** Whether at least half do. It stops as soon as that is settled. */
function mostWarn(trials: FaultTrial[], size: number): boolean {
  let [warned, missed] = [0, 0];
  for (const trial of trials) {
    if (trial.warns(size)) warned++;
    else missed++;
    if (2 * warned >= trials.length || 2 * missed > trials.length) break;
  }
  return 2 * warned >= trials.length;
}

export function sensitivityOf(trials: FaultTrial[]): Sensitivity {
  return PLANTED_KINDS.flatMap((kind) => {
    const own = trials.filter((trial) => trial.kind === kind);
    if (own.length === 0) return [];
    const sizes = SIZES[kind];
    let [low, high] = [0, sizes.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (mostWarn(own, sizes[middle]!)) high = middle;
      else low = middle + 1;
    }
    return { kind, plantings: own.length, warnsAt: sizes[low] ?? null, largest: sizes.at(-1)! };
  });
}

/** Whether it misses the largest slowdown or, with no latency to slow down, every kind of fault. */
export function isDeaf(sensitivity: Sensitivity): boolean {
  const latency = sensitivity.filter(({ kind }) => kind === 'latency');
  const judged = latency.length > 0 ? latency : sensitivity;
  return judged.length > 0 && judged.every(({ warnsAt }) => warnsAt === null);
}
