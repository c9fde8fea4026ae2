import { layoutOf, POOL_INPUT, type FeatureSchema, type Window } from '@forewarn/features';
import { rank } from 'd3-array';

/** The most unusual healthy window is drawn this many times as often as a calm one. */
const MOST_WEIGHT = 15;
/** So steep that the most unusual tenth get over a third of the draws. */
const STEEPNESS = 6;

/**
 * How often to draw each healthy window. Most are plainly healthy and teach nothing; false alarms
 * come from the bursts, deploys and surges among them.
 */
export function healthyWeights(windows: Window[], features: FeatureSchema): number[] {
  const { channels, offsets, widths } = layoutOf(features);
  // A pool's level is high whenever any of its series twitches, and its strength only when that lasts.
  const input = features.pooled ? POOL_INPUT.strength : 0;
  const greatestRise = (window: Window): number => {
    const { services, inputs } = window.at(-1)!;
    let greatest = 0;
    for (let node = 0; node < services.length; node++) {
      let squares = 0;
      channels.forEach(({ modality }, c) => {
        const level = inputs[modality]!.values[node * widths[modality]! + offsets[c]! + input]!;
        if (level > 0) squares += level ** 2;
      });
      greatest = Math.max(greatest, squares);
    }
    return greatest;
  };
  return Array.from(
    rank(windows.map(greatestRise)),
    (place) => 1 + (MOST_WEIGHT - 1) * (place / windows.length) ** STEEPNESS,
  );
}
