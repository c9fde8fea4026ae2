// What the stages hand each other. A stage's identity includes the hash of this code, so only the
// code that wrote one of these reads it; the graph and the model file are the lasting formats.
import {
  graphSchema,
  scoringFor,
  type Config,
  type Scoring,
  type ServiceGraph,
} from '@forewarn/contracts';
import { distinctCalls, type Case, type Dependency } from '@forewarn/dataset';
import { atStep, gridSecondsOf, requireFineEnough, type FeatureSchema } from '@forewarn/features';
import type { Checkpoint, Weights } from '@forewarn/models';
import type { TrainedModel } from '@forewarn/scoring';
import { toTimeline, type Timeline } from '@forewarn/telemetry';
import { Packr } from 'msgpackr';
import type { StageInput } from './stage.ts';

export interface PreparedCase extends Omit<Case, 'recording'> {
  /** Under a pooled model, each case is on its own grid. */
  timeline: Timeline;
  strideSeconds: number;
  /** Its first and last recorded times. */
  fromSeconds: number;
  toSeconds: number;
  /** What its traces show. */
  calls: Dependency[];
}

/** `recording` has had its rare log lines counted. */
export function prepareCase(
  { recording: all, ...rest }: Case,
  setting: { config: Config; features: FeatureSchema },
): PreparedCase {
  const { plan, pooled } = atStep(setting, gridSecondsOf(all)).features;
  if (!pooled) requireFineEnough(rest.name, all.stepSeconds, plan);
  // A pooled model takes whatever it is given, and has no channels to choose by.
  const kept = pooled && setting.config.features.keepModalities;
  const recording = kept
    ? { ...all, series: all.series.filter((s) => kept.includes(s.modality)) }
    : all;
  return {
    ...rest,
    timeline: toTimeline(recording, plan.stepSeconds),
    strideSeconds: plan.strideSeconds,
    fromSeconds: recording.times[0]!,
    toSeconds: recording.times.at(-1)!,
    calls: distinctCalls(recording.calls ?? []),
  };
}

export interface Prepared {
  cases: PreparedCase[];
  dependencies: Dependency[];
  entryServices: string[];
  features: FeatureSchema;
  /** Given where a finished model is only calibrated again, since it keeps its own. */
  scoring?: Scoring;
  /** The model that is being fine-tuned. */
  parent?: Pick<
    TrainedModel,
    'config' | 'scoring' | 'members' | 'cases' | 'thresholds' | 'riskModel'
  >;
}

const packr = new Packr({ moreTypes: true, useRecords: false });

export interface TrainCheckpoint {
  /** The networks of the folds that are done. */
  members: Weights[];
  current: Checkpoint;
  loss: number;
}

export const encode = (value: Prepared | Weights[] | TrainCheckpoint): Uint8Array =>
  packr.pack(value);

export const readCheckpoint = ({ resumeFrom }: StageInput): TrainCheckpoint | undefined =>
  resumeFrom && packr.unpack(resumeFrom);

/** Several kinds of model share one preprocess stage, so the `scoring` record is settled on reading. */
export async function readPrepared({
  artifact,
  config,
}: StageInput): Promise<Prepared & { scoring: Scoring }> {
  const prepared: Prepared = packr.unpack(await artifact('preprocess'));
  return { ...prepared, scoring: prepared.scoring ?? scoringFor(config, prepared.parent?.scoring) };
}

/** One set of weights, or under cross-validation one for each fold. */
export const readMembers = async ({ artifact }: StageInput): Promise<Weights[]> =>
  packr.unpack(await artifact('train'));

export const readGraph = async ({ artifact }: StageInput): Promise<ServiceGraph> =>
  graphSchema.parse(JSON.parse(new TextDecoder().decode(await artifact('graph-fit'))));
