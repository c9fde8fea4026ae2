import type { Config } from '@forewarn/contracts';

/** The lowest thresholds that make sense on a model's own signals, however quiet its validation cases. */
export interface Floors {
  /** For `faultLogit`. */
  warning: number;
  /** For the logit of `risk`, if the model has one. */
  critical: number;
}

/** For an error of 2: a series at about three times its usual value, and 15 spreads above it. */
const RECONSTRUCTING: Floors = { warning: Math.sqrt(2), critical: 0 };

export const FLOORS: Record<Config['model'], Floors> = {
  // Half of the training windows are faulty, and few real ones are, so a warning needs better than
  // even odds. A page needs a failure to be clearly more likely than not: a risk of 0.6.
  ltfp: { warning: 1.5, critical: Math.log(0.6 / 0.4) },
  anomaly: RECONSTRUCTING,
  deviation: { warning: Math.log1p(4), critical: 0 },
  ratio: { warning: Math.log1p(1.5), critical: 0 },
  pca: RECONSTRUCTING,
  mlp: RECONSTRUCTING,
  bilstm: RECONSTRUCTING,
  cnn: RECONSTRUCTING,
  transformer: RECONSTRUCTING,
  gnn: RECONSTRUCTING,
  gat: RECONSTRUCTING,
};
