import type { Figures, Metrics, Sensitivity } from '@forewarn/contracts';
import { describeIncident } from '@forewarn/dataset';
import {
  averagePrecision,
  detailsOf,
  eachOnce,
  figuresOf,
  windowFiguresOf,
} from '@forewarn/evaluation';
import { MODELS, type ModelSetting, type Predictor } from '@forewarn/models';
import { serialiseModel, signalReader, withFittedCases } from '@forewarn/scoring';
import { formatTime } from '@forewarn/telemetry';
import { readGraph, readMembers, readPrepared, type PreparedCase } from './artifacts.ts';
import {
  measureSensitivity,
  mustHearFaults,
  observeCase,
  planFaults,
  requireHearing,
  severeFaults,
  type PlantedFault,
} from './planted.ts';
import { loadReferenceRules, type ReferenceRules } from './references.ts';
import { replay, type CaseWithObservations, type CaseWithPredictions } from './replay.ts';
import type { Stage, StageInput } from './stage.ts';

interface HeldOut extends ReturnType<typeof replay> {
  observed: CaseWithObservations[];
  /** For `plantedAuprc`, where the model has it. */
  planted: { windows: { risk: number; positive: boolean }[] }[];
  sensitivity: Sensitivity;
}

/** Each case is seen by the one network that did not train on it. */
function replayHeldOut(
  cases: PreparedCase[],
  setting: ModelSetting & { entryServices: string[] },
  predictors: Predictor[],
  rules: ReferenceRules,
  { onProgress }: StageInput,
): HeldOut {
  const isValidation = (c: PreparedCase): boolean => c.role !== 'test';
  const plantings = planFaults(cases.filter(isValidation), setting);
  const observed: CaseWithObservations[] = [];
  const faults: PlantedFault[] = [];
  const planted = predictors.flatMap((predictor, fold) => {
    const signalsOf = signalReader(setting, predictor);
    const observer = { ...setting, signalsOf: rules.alongside(signalsOf) };
    const own = cases.filter((c) => (c.fold ?? 0) === fold);
    for (const c of own) {
      const [done, total] = [observed.length, cases.length];
      onProgress({ done, total, message: `case ${done + 1} of ${total}` });
      const seen = observeCase(c, plantings.get(c) ?? [], observer, signalsOf);
      observed.push({ ...c, observations: seen.observations });
      faults.push(...seen.faults);
    }
    const windows = predictor.scorePlanted?.(own.filter(isValidation));
    return windows ? [{ windows }] : [];
  });
  const severe = mustHearFaults(setting.config) ? severeFaults(faults) : [];
  const replayed = replay(observed, setting, severe);
  return { ...replayed, observed, planted, sensitivity: measureSensitivity(faults, replayed.step) };
}

/** Sets the thresholds on validation cases, replays those and the test cases, and writes the model file. */
export const evaluate: Stage = {
  needs: ['preprocess', 'graph-fit', 'train'],
  reads: (config) => config,
  async run(input) {
    const { config } = input;
    const { cases, features, scoring, entryServices, dependencies, parent } =
      await readPrepared(input);
    const setting = { config, features, scoring, graph: await readGraph(input) };
    const members = await readMembers(input);
    const { strideSeconds } = features.plan;

    const rules = await loadReferenceRules(setting);
    const predictors: Predictor[] = [];
    let heldOut: HeldOut;
    try {
      for (const weights of members)
        predictors.push(await MODELS[config.model].load(setting, [weights]));
      const unseen = cases.filter((c) => c.role !== 'train');
      heldOut = replayHeldOut(unseen, { ...setting, entryServices }, predictors, rules, input);
    } finally {
      for (const predictor of predictors) predictor.dispose();
    }
    const { observed, planted, sensitivity, calibration, validation, test } = heldOut;
    if (mustHearFaults(config)) requireHearing(sensitivity, validation);

    const protocol = { horizonSeconds: config.labels.horizonSeconds, strideSeconds };
    const references = rules.measure(observed, cases, protocol);
    const measure = (some: CaseWithPredictions[]): Figures => ({
      ...figuresOf(some, protocol),
      byWindow: windowFiguresOf(some, validation, protocol.horizonSeconds),
    });
    const metrics: Metrics = {
      validation: {
        ...measure(validation),
        plantedAuprc: averagePrecision(planted)(eachOnce(planted.length)),
        references: references.validation,
      },
      test: test.length ? { ...measure(test), references: references.test } : null,
    };
    const evaluation = {
      validation: detailsOf(validation, protocol),
      test: test.length ? detailsOf(test, protocol) : null,
      sensitivity,
      cases: cases.map(({ name, role, fold, fromSeconds, toSeconds, history, incident }) => ({
        name,
        role,
        fold,
        from: formatTime(history?.untilSeconds ?? fromSeconds),
        to: formatTime(toSeconds),
        history: history?.periods,
        incident: describeIncident(incident),
      })),
    };
    return {
      artifact: serialiseModel(
        {
          ...setting,
          entryServices,
          calls: dependencies,
          members,
          ...calibration,
          cases: withFittedCases(cases, parent?.cases ?? [], 'parent'),
        },
        { metrics, evaluation },
      ),
      summary: metrics,
    };
  },
};
