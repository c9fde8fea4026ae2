// From a model's score for each service to the order of the suspects.
import { capabilitiesOf, learnsFaults, type Scoring } from '@forewarn/contracts';
import type { Window } from '@forewarn/features';
import {
  sigmoid,
  softmax,
  type ModelOutput,
  type ModelSetting,
  type Predictor,
} from '@forewarn/models';
import { max } from 'd3-array';
import { movementReader } from './movement.ts';
import { highestFirst } from './order.ts';
import { blender, type Blended } from './rules/blend.ts';

/** What a model says about one window. The alarm policy sets thresholds on the two logits. */
export interface Signals extends Omit<Blended, 'serviceScores' | 'movementOf'> {
  /** The most suspect first: every service, or a `Shortlist`. See `MovementOf` for `movement`. */
  ranking: { service: string; score: number; movement?: number }[];
}

export type SignalReader = (windows: Window[]) => Signals[];

/** Which services a ranking keeps. Ordering a thousand of them costs more than a rule's scores do. */
export interface Shortlist {
  /** It keeps this many from the top. */
  places: number;
  /** And these, wherever they are. */
  isKept?(service: string, movement: number | undefined): boolean;
}

export function signalReader(
  setting: ModelSetting,
  predictor: Pick<Predictor, 'predict'>,
  { places, isKept }: Shortlist = { places: Infinity },
): SignalReader {
  const areLogits = capabilitiesOf(setting.config).serviceScores === 'logits';
  const isTaughtFaults = learnsFaults(setting.config);
  // Against z-scores fitted in training, a service under another load has always moved.
  const isWeighed = isTaughtFaults && !setting.features.global;
  const movementsIn = movementReader(setting);
  const { pooled } = setting.features;

  function join(window: Window, output: ModelOutput): Blended {
    const movementOf = movementsIn(window);
    if (!isWeighed) return { ...output, movementOf };
    const movements = output.serviceScores.map((_, v) => movementOf(v));
    const serviceScores = weigh(output.serviceScores, movements, setting.scoring.ranking);
    return { ...output, serviceScores, movementOf: (v) => movements[v] };
  }
  const joined = pooled && isTaughtFaults ? blender(setting, pooled) : join;

  return (windows) =>
    predictor.predict(windows).map((output, b) => {
      const window = windows[b]!;
      const { services } = window.at(-1)!;
      const { serviceScores: weighed, movementOf, ...logits } = joined(window, output);
      const shares = areLogits ? softmax(weighed) : weighed;
      // The scores then add up to the chance that there is a fault at all.
      const total = isTaughtFaults ? sigmoid(logits.faultLogit) : 1;
      const isWanted = isKept && ((v: number) => isKept(services[v]!, movementOf(v)));
      const ranking = highestFirst(weighed, places, isWanted).map((v) => ({
        service: services[v]!,
        score: total * shares[v]!,
        movement: movementOf(v),
      }));
      return { ...logits, ranking };
    });
}

/**
 * A network that was taught on faults in a few services learns what those services look like, and
 * blames them for a fault next door. So its logits are weighed with how far each service has moved.
 */
function weigh(
  logits: number[],
  movements: (number | undefined)[],
  { networkWeight, movementWeight, calmMovement }: Scoring['ranking'],
): number[] {
  // A silent service may have crashed, so it counts as having moved as far as any.
  const furthest = max(movements, (own) => own) ?? 0;
  return logits.map(
    (logit, v) =>
      networkWeight * logit + movementWeight * Math.log(calmMovement + (movements[v] ?? furthest)),
  );
}
