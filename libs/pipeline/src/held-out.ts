// Replays the cases that were not trained on, and sets the thresholds on the validation cases among them.
import type { Sensitivity } from '@forewarn/contracts';
import {
  MODELS,
  settingFor,
  type ModelSetting,
  type Predictor,
  type Weights,
} from '@forewarn/models';
import { NoHealthyTime, signalReader, type Calibration } from '@forewarn/scoring';
import type { Prepared, PreparedCase } from './artifacts.ts';
import { hasFewIncidents } from './fine-tuning.ts';
import {
  deafModelError,
  isProvenDeaf,
  measureSensitivity,
  mustHearFaults,
  observeCase,
  planFaults,
  severeFaults,
  type PlantedFault,
} from './planted.ts';
import type { ReferenceRules } from './references.ts';
import { calibrateOn, replay, type CaseWithObservations } from './replay.ts';
import type { StageInput } from './stage.ts';

interface Trial extends Pick<Prepared, 'cases' | 'parent'>, Pick<StageInput, 'onProgress'> {
  setting: ModelSetting & { entryServices: string[] };
  rules: ReferenceRules;
}

interface Observed {
  observed: CaseWithObservations[];
  /** For `plantedAuprc`, where the model has it. */
  planted: { windows: { risk: number; positive: boolean }[] }[];
  faults: PlantedFault[];
}

export interface HeldOut extends ReturnType<typeof replay>, Omit<Observed, 'faults'> {
  members: Weights[];
  calibration: Calibration;
  sensitivity: Sensitivity;
  /** Why the weights and thresholds are the parent's, if they are. */
  keptParent?: 'deaf' | 'no healthy time';
}

const isValidation = ({ role }: PreparedCase): boolean => role !== 'train' && role !== 'test';

/** Each case is seen by the one network that did not train on it. */
function observeAll(
  predictors: Predictor[],
  { setting, rules, onProgress, ...trial }: Trial,
): Observed {
  const cases = trial.cases.filter((c) => c.role !== 'train');
  const plantings = planFaults(cases.filter(isValidation), setting);
  const observed: CaseWithObservations[] = [];
  const faults: PlantedFault[] = [];
  const planted = predictors.flatMap((predictor, fold) => {
    const ofFold = cases.filter((c) => (c.fold ?? 0) === fold);
    for (const c of ofFold) {
      const [done, total] = [observed.length, cases.length];
      onProgress({ done, total, message: `case ${done + 1} of ${total}` });
      const own = settingFor(setting, c.timeline);
      const signalsOf = signalReader(own, predictor);
      const observer = { ...own, signalsOf: rules.alongside(signalsOf) };
      const seen = observeCase(c, plantings.get(c) ?? [], observer, signalsOf);
      observed.push({ ...c, observations: seen.observations });
      faults.push(...seen.faults);
    }
    const windows = predictor.scorePlanted?.(ofFold.filter(isValidation));
    return windows ? [{ windows }] : [];
  });
  return { observed, planted, faults };
}

/** The case as if it ended before its incident. */
const healthyOnly = (c: CaseWithObservations): CaseWithObservations => ({
  ...c,
  incident: null,
  observations: c.observations.filter(
    (o) => o.timeSeconds < (c.incident?.healthyUntilSeconds ?? Infinity),
  ),
});

function calibrationOf(
  observed: CaseWithObservations[],
  faults: PlantedFault[],
  { setting, cases, parent }: Trial,
): Calibration {
  const severe = mustHearFaults(setting.config) ? severeFaults(faults) : [];
  if (!parent || !hasFewIncidents(cases)) return calibrateOn(observed, setting, severe);
  // So few incidents cannot show what a page needs, nor what a higher threshold would miss.
  const { thresholds } = calibrateOn(observed.map(healthyOnly), setting, severe);
  return {
    riskModel: parent.riskModel,
    // A pooled model follows the budget on the system that it watches.
    thresholds: setting.features.pooled
      ? parent.thresholds
      : { ...thresholds, critical: parent.thresholds.critical },
  };
}

async function replayWith(members: Weights[], trial: Trial, given?: Calibration): Promise<HeldOut> {
  const { setting } = trial;
  const { config } = setting;
  const predictors: Predictor[] = [];
  try {
    for (const weights of members)
      predictors.push(await MODELS[config.model].load(setting, [weights]));
    const { observed, planted, faults } = observeAll(predictors, trial);
    const calibration = given ?? calibrationOf(observed, faults, trial);
    const sensitivity = measureSensitivity(faults, setting, calibration);
    return {
      ...replay(observed, setting, calibration),
      members,
      observed,
      planted,
      calibration,
      sensitivity,
    };
  } finally {
    for (const predictor of predictors) predictor.dispose();
  }
}

/** A deaf model is refused. A fine-tuned one falls back on its parent's weights and thresholds first. */
export async function replayHeldOut(members: Weights[], trial: Trial): Promise<HeldOut> {
  const { parent, setting } = trial;
  const isDeaf = ({ sensitivity, validation }: HeldOut): boolean =>
    mustHearFaults(setting.config) && isProvenDeaf(sensitivity, validation);
  let result = await replayWith(members, trial).catch((error: unknown) => {
    if (parent && error instanceof NoHealthyTime) return undefined;
    throw error;
  });
  if (!result || (parent && isDeaf(result))) {
    const { thresholds, riskModel, members: own } = parent!;
    const inherited = members.map((_, fold) => own[fold % own.length]!);
    const keptParent = result ? 'deaf' : 'no healthy time';
    result = { ...(await replayWith(inherited, trial, { thresholds, riskModel })), keptParent };
  }
  if (isDeaf(result)) throw deafModelError(result.sensitivity, result.validation);
  return result;
}
