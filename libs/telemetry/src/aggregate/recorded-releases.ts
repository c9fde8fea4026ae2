import { groups, sort } from 'd3-array';
import type { Origin } from '../meaning/identify.ts';
import type { Meaning } from '../meaning/meaning.ts';
import { signOf, timesShown, VersionWatch } from './release-signs.ts';
import type { Samples } from './samples.ts';

export interface RawSamples {
  meaning: Meaning;
  origin: Origin;
  samples: Samples;
}

/** When the raw series of one service, each whole, show that it was released. */
export function releaseTimes(own: RawSamples[], stepSeconds: number): number[] {
  const shown = own.flatMap(({ meaning, origin, samples }) => {
    const sign = signOf(meaning, origin);
    return sign ? timesShown(sign, samples, stepSeconds) : [];
  });
  const versioned = own.flatMap(({ origin, samples }) =>
    (origin.versions ?? []).map((version) => ({ version, samples })),
  );
  const subjects = groups(
    versioned,
    ({ version }) => version[0],
    ({ version }) => version[1],
  );
  for (const [, values] of subjects.filter(([, all]) => all.length > 1)) {
    const sightings = values.flatMap(([, series]) =>
      [...sampleTimes(series.map(({ samples }) => samples))].map(([timeSeconds, isRepeat]) => ({
        version: series[0]!.version,
        timeSeconds,
        isRepeat,
      })),
    );
    const watch = new VersionWatch();
    const inOrder = sort(
      sightings,
      (s) => s.timeSeconds,
      (s) => s.isRepeat,
    );
    for (const { version, timeSeconds, isRepeat } of inOrder)
      if (watch.see('', version, timeSeconds, isRepeat, stepSeconds)) shown.push(timeSeconds);
  }
  return shown;
}

/** Each time at which any of the series has a value, with whether one of those had a value before. */
function sampleTimes(all: Samples[]): Map<number, boolean> {
  const found = new Map<number, boolean>();
  for (const { times, values } of all) {
    let isRepeat = false;
    times.forEach((time, i) => {
      if (Number.isNaN(values[i])) return;
      if (!found.get(time)) found.set(time, isRepeat);
      isRepeat = true;
    });
  }
  return found;
}
