// Fits a model to the system that a monitor watches, as `forewarn score` does to a case.
import { isDeepStrictEqual } from 'node:util';
import type { MonitorSettings } from '@forewarn/contracts';
import { namerFor } from '@forewarn/dataset';
import { atStep } from '@forewarn/features';
import {
  forNewSystem,
  forSystem,
  readOptionsOf,
  recognise,
  type TrainedModel,
} from '@forewarn/scoring';
import { RecordingBuilder, type RecordedStep, type Recording } from '@forewarn/telemetry';

export type SystemSettings = Pick<MonitorSettings, 'system' | 'entryServices' | 'calls'>;

/** The parts of a model that depend on the system and its step. */
export interface Adaptation {
  parts: Pick<TrainedModel, 'entryServices' | 'calls' | 'graph' | 'features' | 'newSystem'>;
  /** Whether the model was trained on this system. */
  isKnown: boolean;
}

export const partsOf = (model: TrainedModel): Adaptation['parts'] => {
  const { entryServices, calls, graph, features, newSystem } = model;
  return { entryServices, calls, graph, features, newSystem };
};

/** What the model reads of some steps, which are in order. */
export function recordingOf(model: TrainedModel, steps: RecordedStep[]): Recording {
  const modalities = new Set(readOptionsOf(model).modalities);
  const builder = new RecordingBuilder('the telemetry', ({ modality }) => modalities.has(modality));
  const hasUnreadSpans = ({ values }: RecordedStep): boolean =>
    !modalities.has('traces') && values.some(([, modality]) => modality === 'traces');
  for (const step of steps) builder.add(hasUnreadSpans(step) ? { ...step, calls: [] } : step);
  return { ...builder.finish(), stepSeconds: steps.at(-1)!.seconds };
}

/** A system's name means nothing to a model of one system, such as the starter. */
export const narrowed = (trained: TrainedModel, { system }: SystemSettings): TrainedModel =>
  system && trained.features.systems.length ? forSystem(trained, system) : trained;

export function adapt(
  trained: TrainedModel,
  settings: SystemSettings,
  opening: RecordedStep[],
): Adaptation {
  const recording = recordingOf(trained, opening);
  const model = atStep(trained, recording.stepSeconds);
  const named = narrowed(model, settings);
  const nameOf = namerFor(named.features.mapping, [recording]);
  const entryServices = settings.entryServices.map(nameOf).toSorted();
  const calls = settings.calls.map(({ caller, callee }) => ({
    caller: nameOf(caller),
    callee: nameOf(callee),
  }));
  const known = named === model ? recognise(model, recording) : named;
  // A version that was trained with these settings keeps the graph that it was fitted with.
  const isAsTrained = (own: TrainedModel): boolean => {
    const ownCalls = new Set(own.calls.map((call) => JSON.stringify([call.caller, call.callee])));
    return (
      (entryServices.length === 0 || isDeepStrictEqual(entryServices, own.entryServices)) &&
      calls.every(
        ({ caller, callee }) => caller === callee || ownCalls.has(JSON.stringify([caller, callee])),
      )
    );
  };
  if (known && isAsTrained(known)) return { parts: partsOf(known), isKnown: true };
  const given = { entryServices, calls: [...calls, ...(known?.calls ?? [])] };
  if (known && entryServices.length === 0) given.entryServices = known.entryServices;
  return { parts: partsOf(forNewSystem(known ?? model, recording, given)), isKnown: false };
}
