// From a model's score for each service to the order of the suspects.
import { capabilitiesOf, learnsFaults } from '@forewarn/contracts';
import { layoutOf, type FeatureSetting, type Window } from '@forewarn/features';
import {
  sigmoid,
  softmax,
  type ModelOutput,
  type ModelSetting,
  type Predictor,
} from '@forewarn/models';
import { groupOf } from '@forewarn/telemetry';
import { max } from 'd3-array';

/** What a model says about one window. The alarm policy sets thresholds on the two logits. */
export interface Signals extends Omit<ModelOutput, 'serviceScores'> {
  /** Every service, the most suspect first. */
  ranking: { service: string; score: number }[];
}

export type SignalReader = (windows: Window[]) => Signals[];

export function signalReader(
  setting: Omit<ModelSetting, 'graph'>,
  predictor: Pick<Predictor, 'predict'>,
): SignalReader {
  const areLogits = capabilitiesOf(setting.config).serviceScores === 'logits';
  const isTaughtFaults = learnsFaults(setting.config);
  const weigh = isTaughtFaults ? movementWeigher(setting) : undefined;

  return (windows) =>
    predictor.predict(windows).map(({ serviceScores, ...logits }, b) => {
      const window = windows[b]!;
      const { services } = window.at(-1)!;
      const weighed = weigh?.(serviceScores, window) ?? serviceScores;
      const shares = areLogits ? softmax(weighed) : weighed;
      // The scores then add up to the chance that there is a fault at all.
      const total = isTaughtFaults ? sigmoid(logits.faultLogit) : 1;
      const ranking = [...services.keys()]
        .toSorted((one, other) => weighed[other]! - weighed[one]!)
        .map((v) => ({ service: services[v]!, score: total * shares[v]! }));
      return { ...logits, ranking };
    });
}

/**
 * A network that was taught on faults in a few services learns what those services look like, and
 * blames them for a fault next door. So its logits are weighed with how far each service has moved.
 */
function movementWeigher({
  features,
  scoring,
}: FeatureSetting): ((logits: number[], window: Window) => number[]) | undefined {
  const { networkWeight, movementWeight, calmMovement, recentShare } = scoring.ranking;
  const { offsets, widths, positions } = layoutOf(features);
  // Against z-scores fitted in training, a service under another load has always moved.
  if (!positions) return undefined;
  const channels = features.channels.flatMap((channel, c) => {
    const { modality } = channel;
    return groupOf(channel) === 'traffic'
      ? []
      : { modality, width: widths[modality]!, offset: offsets[c]! };
  });

  /** The length of the vector of a service's mean levels, or undefined if it has gone silent. */
  function movement(frames: Window, nodes: number[]): number | undefined {
    let squares: number | undefined;
    for (const { modality, width, offset } of channels) {
      let total = 0;
      let count = 0;
      for (let t = 0; t < frames.length; t++) {
        if (nodes[t]! < 0) continue;
        const { values } = frames[t]!.inputs[modality]!;
        const at = nodes[t]! * width + offset;
        total += values[at]!;
        count += values[at + positions!.present]!;
      }
      if (count > 0) squares = (squares ?? 0) + (total / count) ** 2;
    }
    return squares && Math.sqrt(squares);
  }

  return (logits, window) => {
    const recent = window.slice(Math.floor(window.length * (1 - recentShare)));
    const { services } = window.at(-1)!;
    const movements = services.map((service, v) =>
      movement(
        recent,
        recent.map((frame) => (frame.services === services ? v : frame.services.indexOf(service))),
      ),
    );
    // A silent service may have crashed, so it counts as having moved as far as any.
    const furthest = max(movements, (own) => own) ?? 0;
    return logits.map(
      (logit, v) =>
        networkWeight * logit +
        movementWeight * Math.log(calmMovement + (movements[v] ?? furthest)),
    );
  };
}
