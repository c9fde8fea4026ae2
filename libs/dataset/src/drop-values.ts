import { createHash } from 'node:crypto';
import type { Recording } from '@forewarn/telemetry';
import { randomLcg } from 'd3-random';

/**
 * Leaves each series without a value in a random `share` of the grid's steps. A step loses all of
 * its rows, because the mean of the others would hide the loss of one.
 */
export function dropValues(
  recording: Recording,
  share: number,
  stepSeconds: number,
  seed: number,
): Recording {
  if (share === 0) return recording;
  const { times, series } = recording;
  const steps = times.map((time) => Math.ceil(time / stepSeconds));
  return {
    ...recording,
    series: series.map((s) => {
      const key = JSON.stringify([seed, times[0], s.service, s.modality, s.kind]);
      const random = randomLcg(createHash('sha256').update(key).digest().readUInt32BE() / 2 ** 32);
      let dropped = false;
      const values = s.values.map((value, row) => {
        if (steps[row] !== steps[row - 1]) dropped = random() < share;
        return dropped ? NaN : value;
      });
      return { ...s, values };
    }),
  };
}
