// Takes one held-out case through a network and the reference rules. Cases are independent, so threads share them out.
import { serialize } from 'node:v8';
import { discard, initialFeatureState } from '@forewarn/features';
import { MODELS, settingFor, type ModelSetting, type Weights } from '@forewarn/models';
import {
  initialObserverState,
  observe,
  signalReader,
  type Observation,
  type Signals,
} from '@forewarn/scoring';
import { rowsOf, type Row } from '@forewarn/telemetry';
import { expose, moving } from '@forewarn/threads';
import type { PreparedCase } from './artifacts.ts';
import { referenceRules } from './references.ts';

export interface CaseRequest extends Pick<PreparedCase, 'timeline' | 'incident' | 'earlierDays'> {
  setting: ModelSetting & { entryServices: string[] };
  weights: Weights;
  /** In order: the times before which the observer's state is saved. */
  saveSeconds: number[];
  /** A ranking keeps so many places, and then only the services that the alarm policy or a measure looks for. */
  places: number;
}

export interface SavedState {
  timeSeconds: number;
  /** How many observations came before it. */
  observations: number;
  /** An `ObserverState`, as `v8.serialize` writes it. */
  bytes: Uint8Array;
}

export interface CaseResult {
  observations: Observation[];
  /** For each of `referenceRules`, its signals wherever the model has some. */
  ruleSignals: Signals[][];
  saved: SavedState[];
}

async function observeCase(request: CaseRequest): Promise<CaseResult> {
  const { timeline, incident, weights, saveSeconds, places } = request;
  const setting = settingFor(request.setting, timeline);
  const { ranking: shown, faults } = setting.scoring;
  const rules = await Promise.all(
    referenceRules(request.setting).map(async (rule) => ({
      signalsOf: signalReader(rule, await MODELS[rule.config.model].load(rule, []), {
        places: shown.listed,
      }),
      signals: [] as Signals[],
    })),
  );
  const isKept = (service: string, movement: number = 0): boolean =>
    service === incident?.service || movement >= faults.fadedShare * faults.movedLevel;
  const predictor = await MODELS[setting.config.model].load(request.setting, [weights]);
  try {
    const modelSignalsOf = signalReader(setting, predictor, { places, isKept });
    // The rules are shown each window that the model is, so that features are folded once.
    const signalsOf: typeof modelSignalsOf = (windows) => {
      for (const rule of rules) rule.signals.push(...rule.signalsOf(windows));
      return modelSignalsOf(windows);
    };
    const rows = rowsOf(timeline);
    let next = rows.next();
    function* rowsBefore(seconds: number): Generator<Row> {
      for (; !next.done && next.value.timeSeconds < seconds; next = rows.next()) yield next.value;
    }
    const state = { ...initialObserverState(), features: initialFeatureState(request.earlierDays) };
    const observations: Observation[] = [];
    function observeUntil(seconds: number): void {
      for (const each of observe({ ...setting, signalsOf }, rowsBefore(seconds), state))
        observations.push(each);
    }
    const saved = saveSeconds.map((timeSeconds): SavedState => {
      observeUntil(timeSeconds);
      return { timeSeconds, observations: observations.length, bytes: serialize(state) };
    });
    observeUntil(Infinity);
    discard(state.features);
    return moving(
      { observations, ruleSignals: rules.map(({ signals }) => signals), saved },
      saved.map(({ bytes }) => bytes.buffer as ArrayBuffer),
    );
  } finally {
    predictor.dispose();
  }
}

export default expose({ observeCase });
