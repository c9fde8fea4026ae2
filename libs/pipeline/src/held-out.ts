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
import { poolSize, ThreadPool } from '@forewarn/threads';
import { sort, sum } from 'd3-array';
import type { Prepared, PreparedCase } from './artifacts.ts';
import { hasFewIncidents } from './fine-tuning.ts';
import observeThread, { type CaseResult } from './observe-thread.ts';
import {
  deafModelError,
  faultsIn,
  isProvenDeaf,
  measureSensitivity,
  mustHearFaults,
  planFaults,
  severeFaults,
  type PlantedFault,
} from './planted.ts';
import { calibrateOn, replay, type CaseWithObservations } from './replay.ts';
import type { StageInput } from './stage.ts';

/** Starting and warming up a thread costs about as much as observing half as many values. */
const VALUES_PER_THREAD = 1_000_000;
/** The rankings of all decisions hold about this many services at most, and each at least those that it lists. */
const RANKED_SERVICES = 500_000;

interface Trial
  extends Pick<Prepared, 'cases' | 'parent'>, Pick<StageInput, 'onProgress' | 'threads'> {
  setting: ModelSetting & { entryServices: string[] };
}

interface Observed {
  observed: (CaseWithObservations & Pick<CaseResult, 'ruleSignals'>)[];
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

const valuesIn = ({ timeline }: PreparedCase): number => timeline.length * timeline.series.length;

/** Each case is seen by the one network that did not train on it. */
async function observeAll(
  members: Weights[],
  predictors: Predictor[],
  { setting, onProgress, threads, ...trial }: Trial,
): Promise<Observed> {
  const held = trial.cases.filter((c) => c.role !== 'train');
  const plantings = planFaults(held.filter(isValidation), setting);
  const byFold = members.map((_, fold) => held.filter((c) => (c.fold ?? 0) === fold));
  const cases = byFold.flat();
  const total = cases.length;
  const rows = sum(cases, ({ timeline }) => timeline.length);
  const places = Math.max(setting.scoring.ranking.listed + 1, Math.ceil(RANKED_SERVICES / rows));
  const size = poolSize(threads, total, sum(cases, valuesIn) / VALUES_PER_THREAD);
  const pool = new ThreadPool('observe-thread', observeThread, size);
  let done = 0;
  const report = (): void => onProgress({ done, total, message: `${done++} of ${total} cases` });
  report();
  async function observeOne(c: PreparedCase): Promise<CaseResult> {
    const { timeline, incident, earlierDays } = c;
    const weights = members[c.fold ?? 0]!;
    const saveSeconds = [...new Set(plantings.get(c)?.map((each) => each.startSeconds))];
    const request = { timeline, incident, earlierDays, setting, weights, saveSeconds, places };
    return pool.call('observeCase', request).finally(report);
  }
  // With the largest cases first, the threads end at about the same time.
  const begun = new Map(sort(cases, (c) => -valuesIn(c)).map((c) => [c, observeOne(c)]));
  const results = await Promise.all(cases.map((c) => begun.get(c)!)).finally(() => pool.stop());
  return {
    observed: cases.map((c, i) => {
      const { observations, ruleSignals } = results[i]!;
      return { ...c, observations, ruleSignals };
    }),
    faults: cases.flatMap((c, i) => {
      const own = settingFor(setting, c.timeline);
      const observer = { ...own, signalsOf: signalReader(own, predictors[c.fold ?? 0]!) };
      return faultsIn(c, plantings.get(c) ?? [], results[i]!, observer);
    }),
    planted: predictors.flatMap((predictor, fold) => {
      const windows = predictor.scorePlanted?.(byFold[fold]!.filter(isValidation));
      return windows ? [{ windows }] : [];
    }),
  };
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
    const { observed, planted, faults } = await observeAll(members, predictors, trial);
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
