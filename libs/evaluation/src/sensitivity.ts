// What it takes to make a model warn: one fault after another is planted in healthy time, at each size.
import {
  isAlarm,
  PLANTED_KINDS,
  type PairedPlantedFigure,
  type PlantedKind,
  type Prediction,
} from '@forewarn/contracts';
import { sliceRecording, type Recording } from '@forewarn/telemetry';
import { range, shuffler } from 'd3-array';
import { randomLcg } from 'd3-random';
import { mapPair, pairedFigure, type Pair } from './paired.ts';
import { faultTargets, PLANTED_SIZES, plantFault, type FaultTarget } from './planted-faults.ts';
import { medianOf, ratioOf, type Statistic } from './resampling.ts';

const PLANTINGS_PER_KIND = 8;
const MIN_FAULT_SECONDS = 120;
const MIN_FAULT_DECISIONS = 6;
/** A model sees this much before the fault, or twice its warm-up, as far as it was recorded. */
const LEAD_IN_SECONDS = 900;

export interface PlantingTiming {
  warmUpSeconds: number;
  strideSeconds: number;
}

/** One place and time for a fault. */
export interface Planting extends FaultTarget {
  /** Among the healthy recordings. */
  index: number;
  fromSeconds: number;
  startSeconds: number;
  endSeconds: number;
}

/**
 * For each size, the seconds that the model took to warn, or null if it did not. Null as a whole if
 * it alarms there with no fault, which says nothing of its sensitivity.
 */
export type Delays = (number | null)[] | null;

export const plantedFaultSeconds = ({ strideSeconds }: PlantingTiming): number =>
  Math.max(MIN_FAULT_SECONDS, MIN_FAULT_DECISIONS * strideSeconds);

/**
 * Spreads faults of each kind over the recordings and their services, with one timing for all or one for each.
 * The same input gives the same plan.
 */
export function planPlantings(
  healthy: Recording[],
  timings: PlantingTiming | PlantingTiming[],
  perKind: number = PLANTINGS_PER_KIND,
): Planting[] {
  const shuffle = shuffler(randomLcg(0));
  const periods = healthy.flatMap(({ times }, index) => {
    const timing = Array.isArray(timings) ? timings[index]! : timings;
    const seconds = plantedFaultSeconds(timing);
    const leadInSeconds = Math.max(LEAD_IN_SECONDS, 2 * timing.warmUpSeconds);
    const spare = times.at(-1)! - times[0]! - timing.warmUpSeconds || 0;
    return range(Math.floor(spare / seconds)).map((i) => {
      const endSeconds = times.at(-1)! - i * seconds;
      const startSeconds = endSeconds - seconds;
      return { index, fromSeconds: startSeconds - leadInSeconds, startSeconds, endSeconds };
    });
  });
  shuffle(periods);

  return PLANTED_KINDS.flatMap((kind) => {
    const options: Planting[][] = [];
    for (const period of periods) {
      if (options.length === perKind) break;
      const during = sliceRecording(healthy[period.index]!, period.startSeconds, period.endSeconds);
      const targets = shuffle(faultTargets(during, kind));
      if (targets.length) options.push(targets.map((target) => ({ ...target, ...period })));
    }
    // A period is used again, for another service, only if there are too few.
    const inTurn = range(perKind).flatMap((i) => options.flatMap((o) => o[i] ?? []));
    return inTurn.slice(0, perKind);
  });
}

export function replayPlanting(
  healthy: Recording,
  planting: Planting,
  score: (recording: Recording) => Iterable<Prediction>,
): Delays {
  const { kind, fromSeconds, startSeconds, endSeconds } = planting;
  function delayIn(recording: Recording): number | null {
    for (const { time, state } of score(recording)) {
      const delaySeconds = Date.parse(time) / 1000 - startSeconds;
      if (delaySeconds >= 0 && isAlarm(state)) return delaySeconds;
    }
    return null;
  }
  const clean = sliceRecording(healthy, fromSeconds, endSeconds);
  if (delayIn(clean) !== null) return null;
  return PLANTED_SIZES[kind].map((size) =>
    delayIn(plantFault(clean, planting, size, startSeconds)),
  );
}

/** The least size that is warned of in at least half of the plantings. Null if none is. */
export function warnsAt(kind: PlantedKind, delays: NonNullable<Delays>[]): number | null {
  const isWarned = (_: number, size: number): boolean =>
    delays.length > 0 && 2 * delays.filter((each) => each[size] !== null).length >= delays.length;
  return PLANTED_SIZES[kind].find(isWarned) ?? null;
}

const shareWarned = (delays: NonNullable<Delays>[]): Statistic =>
  ratioOf(
    delays.map((each) => each.filter((delay) => delay !== null).length),
    delays.map((each) => each.length),
  );

/** Of two models, on the plantings where neither alarms without a fault. */
export function pairedSensitivity(
  plantings: Pick<Planting, 'kind'>[],
  delays: Pair<Delays[]>,
  { strideSeconds }: PlantingTiming,
): PairedPlantedFigure[] {
  const usable = range(plantings.length).filter((i) => delays.candidate[i] && delays.production[i]);
  const shares = PLANTED_KINDS.map((kind) => {
    const own = usable.filter((i) => plantings[i]!.kind === kind);
    const some = mapPair(delays, (all) => own.map((i) => all[i]!));
    const oneSize = 1 / PLANTED_SIZES[kind].length;
    return {
      name: kind,
      ...pairedFigure(mapPair(some, shareWarned), own.length, { resolution: oneSize }),
      warnsAt: mapPair(some, (each) => warnsAt(kind, each)),
    };
  });
  // At the largest size that both warn of, a delay depends least on their thresholds.
  const largest = usable.map((i) =>
    delays.candidate[i]!.findLastIndex(
      (delay, size) => delay !== null && delays.production[i]![size] !== null,
    ),
  );
  const delay = pairedFigure(
    mapPair(delays, (all) => medianOf(usable.map((i, n) => all[i]![largest[n]!] ?? undefined))),
    usable.length,
    { lowerIsBetter: true, resolution: strideSeconds },
  );
  return [...shares, { name: 'delaySeconds', ...delay, warnsAt: null }];
}
