// The scales of the network's inputs, for the feature fold and for code that rewrites its inputs.
import type { Scoring } from '@forewarn/contracts';

type Inputs = Scoring['inputs'];

/** From a distance to the median, in spreads. */
export const toLevel = (spreads: number, { levelScale }: Inputs): number =>
  Math.asinh(spreads) / levelScale;

export const toSpreads = (level: number, { levelScale }: Inputs): number =>
  Math.sinh(levelScale * level);

export const toLogRatio = (ratio: number, { maxLogRatio }: Inputs): number =>
  clamp(Math.log(ratio), maxLogRatio);

export const clamp = (value: number, limit: number): number =>
  Math.max(-limit, Math.min(limit, value));
