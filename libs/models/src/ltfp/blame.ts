// A network that was taught on faults in a few services learns what those services look like, and
// blames them for a fault next door. So its ranking is weighed with how far each service has moved.
import { layoutOf, type FeatureSchema } from '@forewarn/features';
import { max } from 'd3-array';
import type { Batch } from '../batch.ts';

/**
 * Their ratio sets the order: more for movement helps unseen services further, and costs on known
 * ones. Their size makes the shares as sure as they prove to be on validation cases.
 */
const WEIGHT = { network: 1 / 3, logMovement: 4 };
/** About what noise alone gives, so that calm services are not told apart by it. */
const CALM_MOVEMENT = 0.5;
/** The newest part of a window, which a young fault already fills. */
const RECENT_SHARE = 0.5;

/**
 * From the network's logits for the services of a batch's window `b`, new ones whose softmax is the
 * chance that a fault, if there is one, is in each.
 */
export type Blame = (logits: number[], batch: Batch, b: number) => number[];

export function blameFor(features: FeatureSchema): Blame {
  const { offsets, widths, positions } = layoutOf(features);
  // Against z-scores fitted in training, a service under another load has always moved.
  if (!positions) return (logits) => logits;
  // More or less traffic is not a fault.
  const channels = features.channels.flatMap(({ modality, kind }, c) =>
    kind === 'workload' ? [] : { modality, width: widths[modality]!, offset: offsets[c]! },
  );

  /** The length of the vector of a service's mean recent levels, or undefined if it has gone silent. */
  function movement({ inputs, samples }: Batch, node: number): number | undefined {
    let squares: number | undefined;
    for (const { modality, width, offset } of channels) {
      const values = inputs[modality]?.values;
      if (!values) continue;
      let [total, count] = [0, 0];
      for (let t = Math.floor(samples * (1 - RECENT_SHARE)); t < samples; t++) {
        const at = (node * samples + t) * width + offset;
        total += values[at]!;
        count += values[at + positions!.present]!;
      }
      if (count > 0) squares = (squares ?? 0) + (total / count) ** 2;
    }
    return squares && Math.sqrt(squares);
  }

  return (logits, batch, b) => {
    const movements = logits.map((_, v) => movement(batch, batch.windowOffsets[b]! + v));
    // A silent service may have crashed, so it counts as having moved as far as any.
    const furthest = max(movements, (own) => own) ?? 0;
    return logits.map(
      (logit, v) =>
        WEIGHT.network * logit +
        WEIGHT.logMovement * Math.log(CALM_MOVEMENT + (movements[v] ?? furthest)),
    );
  };
}
