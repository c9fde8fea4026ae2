// Fine-tuning on a team's own telemetry, which may have few incidents or none.
import { capabilitiesOf, InputError, learnsFaults, type Config } from '@forewarn/contracts';
import { hasFailure, isForFitting, type Case, type Dependency } from '@forewarn/dataset';
import { faultTargets, plantFault, type Planting } from '@forewarn/evaluation';
import type { ModelSetting, TrainingCase } from '@forewarn/models';
import type { CaseRecord, TrainedModel } from '@forewarn/scoring';
import { sliceRecording, toTimeline, type Recording } from '@forewarn/telemetry';
import type { PreparedCase } from './artifacts.ts';
import { healthyRows, planFaults } from './planted.ts';

/** With fewer, a network would learn that faults are of one service, or that there are none. */
const ENOUGH_INCIDENTS = 3;
const PLANTINGS_PER_KIND = 8;
/** Taken in turn. Each is plainly a fault, and training makes milder copies itself. */
const SIZES = { latency: [4, 8, 20], errors: [0.1, 0.2, 0.5], resources: [4, 8, 20] };

/** The starter is of no system, and was trained with no case held out. */
export const isStarter = ({ features, cases }: TrainedModel): boolean =>
  features.systems.length === 0 &&
  features.expected.services.length === 0 &&
  cases.every(({ role }) => role === 'train');

/** Those that count as seen. The starter's are public benchmarks, and no team's. */
export const fittedCases = (model: TrainedModel): CaseRecord[] =>
  isStarter(model) ? [] : model.cases.filter(isForFitting);

/** A case that the parent learned from can neither set thresholds nor test. */
export function withoutHoldingOut(cases: Case[], parent: TrainedModel): Case[] {
  const seen = new Set(fittedCases(parent).map((c) => c.fingerprint));
  const assigned = cases.map((c): Case =>
    seen.has(c.fingerprint) ? { ...c, role: 'train', fold: null } : c,
  );
  if (assigned.every(({ role }) => role === 'train' || role === 'test'))
    throw new InputError(
      'The parent model was trained on every case that could set the thresholds. Add cases that are new to it.',
    );
  return assigned;
}

export const hasFewIncidents = (cases: PreparedCase[]): boolean =>
  cases.filter((c) => c.incident).length < ENOUGH_INCIDENTS;

/** Slow or failing calls show in the callers too, by less at each step up. */
function withSpread(
  recording: Recording,
  planting: Planting,
  size: number,
  calls: Dependency[],
): Recording {
  const { kind, service, startSeconds } = planting;
  const sizes = new Map([[service, size]]);
  if (kind !== 'resources')
    for (const [callee, own] of sizes)
      for (const { caller } of calls.filter((call) => call.callee === callee))
        if (!sizes.has(caller)) sizes.set(caller, kind === 'errors' ? own / 2 : Math.sqrt(own));
  return faultTargets(recording, kind)
    .filter((target) => target.service !== service && sizes.has(target.service))
    .reduce(
      (faulty, target) => plantFault(faulty, target, sizes.get(target.service)!, startSeconds),
      plantFault(recording, planting, size, startSeconds),
    );
}

/** Made-up incidents in the cases' healthy time, which keep a network from learning that all is always well. */
function plantedCases(
  cases: PreparedCase[],
  setting: ModelSetting,
  calls: Dependency[],
): TrainingCase[] {
  let count = 0;
  return [...planFaults(cases, setting, PLANTINGS_PER_KIND)].flatMap(([c, plantings]) =>
    plantings.map((planting) => {
      const { kind, service, fromSeconds, startSeconds, endSeconds } = planting;
      const healthy = sliceRecording(healthyRows(c, setting), fromSeconds, endSeconds);
      const size = SIZES[kind][count++ % SIZES[kind].length]!;
      return {
        timeline: toTimeline(withSpread(healthy, planting, size, calls), healthy.stepSeconds),
        incident: {
          startSeconds,
          startEstimated: false,
          healthyUntilSeconds: startSeconds,
          failureSeconds: null,
          outcomeUnknown: true,
          failureFrom: null,
          firstViolationSeconds: null,
          service,
          fault: kind,
        },
      };
    }),
  );
}

const canTeach = (cases: TrainingCase[], config: Config): boolean =>
  capabilitiesOf(config).learnsFrom === 'healthy time' ||
  cases.some((c) => (learnsFaults(config) ? c.incident : hasFailure(c)));

/**
 * What to fine-tune on, given the cases that may be fitted on and whether the dataset has few
 * incidents. Empty if they could only make the parent deaf, which then stays as it is.
 */
export function fineTuningCases(
  cases: PreparedCase[],
  areIncidentsFew: boolean,
  setting: ModelSetting,
  calls: Dependency[],
): TrainingCase[] {
  const { config } = setting;
  const planted =
    areIncidentsFew && learnsFaults(config) ? plantedCases(cases, setting, calls) : [];
  const all = [...cases, ...planted];
  return canTeach(all, config) ? all : [];
}
