// How far each service has moved from what is usual for it. It needs no network, so it means the
// same under every model.
import { layoutOf, placesIn, toLevel, type FeatureSetting, type Window } from '@forewarn/features';

/** For a window's service `v`, the length of the vector of its mean recent levels. Undefined if it is silent. */
export type MovementOf = (v: number) => number | undefined;
export type MovementReader = (window: Window) => MovementOf;

export function movementReader({ features, scoring }: FeatureSetting): MovementReader {
  const { channels: all, offsets, widths, positions } = layoutOf(features);
  const channels = all.flatMap(({ modality, group }, c) => {
    return group === 'traffic' ? [] : { modality, width: widths[modality]!, offset: offsets[c]! };
  });

  function movement(frames: Window, places: number[][], v: number): number | undefined {
    let squares: number | undefined;
    for (const { modality, width, offset } of channels) {
      let total = 0;
      let count = 0;
      for (let t = 0; t < frames.length; t++) {
        const node = places[t]![v]!;
        if (node < 0) continue;
        const { values } = frames[t]!.inputs[modality]!;
        const at = node * width + offset;
        // Z-scores that were fitted in training have no bound, and no flag for presence.
        total += positions ? values[at]! : toLevel(values[at]!, scoring.inputs);
        count += positions ? values[at + positions.present]! : 1;
      }
      if (count > 0) squares = (squares ?? 0) + (total / count) ** 2;
    }
    return squares && Math.sqrt(squares);
  }

  return (window) => {
    const recent = window.slice(Math.floor(window.length * (1 - scoring.ranking.recentShare)));
    const { services } = window.at(-1)!;
    const places = recent.map((frame) => placesIn(frame, services));
    return (v) => movement(recent, places, v);
  };
}
