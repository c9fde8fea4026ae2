// Every model proves that it can fire. Faults are planted in the raw rows of the validation cases,
// and each is observed from a copy of the state that its case had at that time.
import { deserialize } from 'node:v8';
import {
  capabilitiesOf,
  describeSensitivity,
  InputError,
  isAlarm,
  learnsFaults,
  PLANTED_KINDS,
  type Config,
  type PlantedKind,
  type Sensitivity,
} from '@forewarn/contracts';
import {
  isDeaf,
  planPlantings,
  plantFault,
  sensitivityOf,
  SEVERE_SIZES,
  type Planting,
  type PlantingTiming,
} from '@forewarn/evaluation';
import { atStep, discard, warmUpSeconds } from '@forewarn/features';
import type { ModelSetting } from '@forewarn/models';
import {
  initialPolicyState,
  observe,
  type Calibration,
  type Observation,
  type Observer,
  type ObserverState,
  type SevereFaults,
} from '@forewarn/scoring';
import { rowsOf, sliceRecording, toTimeline, type Recording, type Row } from '@forewarn/telemetry';
import { freeBuffer } from '@forewarn/threads';
import { groups, sort } from 'd3-array';
import type { PreparedCase } from './artifacts.ts';
import type { CaseResult } from './observe-thread.ts';
import { policyFor, type CaseWithPredictions } from './replay.ts';

/** Odd, so that there is a middle one. */
const PLANTINGS_PER_KIND = 5;

/** The paper's model is taught to foresee failures alone, and a fault in one service need not be one. */
export const mustHearFaults = (config: Config): boolean =>
  capabilitiesOf(config).learnsFrom === 'healthy time' || learnsFaults(config);

/** A place for a fault in a case that has been observed. */
export interface PlantedFault {
  kind: PlantedKind;
  case: PreparedCase;
  /** The case's own, before the fault's time and during it. */
  before: Observation[];
  clean: Observation[];
  /** Those during the fault's time, with the fault. */
  observe(size: number): Observation[];
}

/** The case's healthy rows, in the modalities that the model reads. */
export function healthyRows(
  { timeline, incident }: PreparedCase,
  { features }: ModelSetting,
): Recording {
  const { startSeconds, stepSeconds, length } = timeline;
  const modalities = new Set(features.channels.map(({ modality }) => modality));
  const series = timeline.series.filter(({ modality }) => modalities.has(modality));
  const times = Float64Array.from({ length }, (_, row) => startSeconds + row * stepSeconds);
  const untilSeconds = incident?.healthyUntilSeconds ?? Infinity;
  return sliceRecording({ times, stepSeconds, series }, -Infinity, untilSeconds);
}

/** At the step that the model takes telemetry of this step at. */
export function plantingTiming(
  model: Pick<ModelSetting, 'config' | 'features'>,
  recordedStepSeconds: number,
): PlantingTiming {
  const { stepSeconds, strideSeconds } = atStep(model, recordedStepSeconds).features.plan;
  return { strideSeconds, warmUpSeconds: warmUpSeconds(model.config, stepSeconds) + strideSeconds };
}

/** Chooses places for faults in `cases`. Gives each case's, in time order. */
export function planFaults(
  cases: PreparedCase[],
  setting: ModelSetting,
  perKind: number = PLANTINGS_PER_KIND,
): Map<PreparedCase, Planting[]> {
  const plantings = planPlantings(
    cases.map((c) => healthyRows(c, setting)),
    cases.map((c) => plantingTiming(setting, c.timeline.stepSeconds)),
    perKind,
  );
  const inOrder = sort(plantings, (planting) => planting.startSeconds);
  return new Map(groups(inOrder, (planting) => cases[planting.index]!));
}

/** A large system's state takes tens of megabytes, so each copy is given back at once. */
function observeFrom(saved: Uint8Array, observer: Observer, rows: Iterable<Row>): Observation[] {
  // The state's arrays are views of the bytes that it is read from, and so need a copy.
  const copy = new Uint8Array(saved);
  const state: ObserverState = deserialize(copy);
  const observations = [...observe(observer, rows, state)];
  discard(state.features);
  freeBuffer(copy.buffer);
  return observations;
}

/** The faults of a case that has been observed. Each is observed, when that is asked for, from its saved state. */
export function faultsIn(
  c: PreparedCase,
  plantings: Planting[],
  { observations, saved }: CaseResult,
  observer: Observer & ModelSetting,
): PlantedFault[] {
  return plantings.map((planting): PlantedFault => {
    const { kind, startSeconds, endSeconds } = planting;
    const { observations: first, bytes } = saved.find((s) => s.timeSeconds === startSeconds)!;
    const during = sliceRecording(healthyRows(c, observer), startSeconds, endSeconds);
    const bySize = new Map<number, Observation[]>();
    return {
      kind,
      case: c,
      before: observations.slice(0, first),
      clean: observations.slice(first).filter((o) => o.timeSeconds < endSeconds),
      observe(size) {
        if (!bySize.has(size)) {
          const faulty = plantFault(during, planting, size, startSeconds);
          const changed = rowsOf(toTimeline(faulty, during.stepSeconds));
          bySize.set(size, observeFrom(bytes, observer, changed));
        }
        return bySize.get(size)!;
      },
    };
  });
}

export const severeFaults = (faults: PlantedFault[]): SevereFaults =>
  groups(
    sort(faults, ({ kind }) => PLANTED_KINDS.indexOf(kind)),
    ({ kind }) => kind,
  ).map(([kind, own]) =>
    SEVERE_SIZES[kind].map(
      (size) => () =>
        own.map((fault) => ({
          observations: fault.observe(size),
          strideSeconds: fault.case.strideSeconds,
        })),
    ),
  );

export function measureSensitivity(
  faults: PlantedFault[],
  setting: ModelSetting,
  calibration: Calibration,
): Sensitivity {
  const trials = faults.flatMap(({ kind, before, clean, observe: observeAt, case: c }) => {
    const step = policyFor(c, setting, calibration);
    const saved = initialPolicyState();
    for (const observation of before) step(saved, observation);
    function alarms(observations: Observation[]): boolean {
      const state = structuredClone(saved);
      return observations.some((observation) => isAlarm(step(state, observation).state));
    }
    // An alarm that comes with no fault says nothing of what it takes.
    return alarms(clean) ? [] : { kind, warns: (size: number) => alarms(observeAt(size)) };
  });
  return sensitivityOf(trials);
}

const isAlarmedOn = ({ incident, predictions }: CaseWithPredictions): boolean =>
  incident !== null &&
  predictions.some((p) => isAlarm(p.state) && Date.parse(p.time) / 1000 >= incident.startSeconds);

/** A model that has alarmed on a real incident has shown that it can, whatever it makes of planted ones. */
export const isProvenDeaf = (
  sensitivity: Sensitivity,
  validation: CaseWithPredictions[],
): boolean => isDeaf(sensitivity) && !validation.some(isAlarmedOn);

export function deafModelError(
  sensitivity: Sensitivity,
  validation: CaseWithPredictions[],
): InputError {
  const missed = validation.some((c) => c.incident)
    ? ' It missed every validation incident too.'
    : '';
  return new InputError(
    `The model is deaf to faults that were planted in its healthy validation time. ${describeSensitivity(sensitivity)}${missed} ` +
      'Either that time is as wild as those faults, or the model has learned too little. Label or remove the trouble in it, or train for longer.',
  );
}
