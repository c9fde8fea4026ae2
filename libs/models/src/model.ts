import type { Backend, Config, EpochReport, Progress, ServiceGraph } from '@forewarn/contracts';
import type { Incident } from '@forewarn/dataset';
import type { EarlierDays, FeatureSetting, Window } from '@forewarn/features';
import type { Timeline } from '@forewarn/telemetry';
import type { Weights } from './batch.ts';
import type { Example } from './ltfp/example.ts';
import type { AdamState } from './optimiser.ts';

/** What a model is built for. */
export interface ModelSetting extends FeatureSetting {
  config: Config;
  graph: ServiceGraph;
}

export interface TrainingCase {
  timeline: Timeline;
  incident: Incident | null;
  /** What is known of earlier days when it begins. */
  earlierDays?: EarlierDays;
}

/** What a model says about one window. */
export interface ModelOutput {
  /** That a fault is active somewhere. From a label-free model, it rises with the highest score. */
  faultLogit: number;
  /** That users will be hit within the horizon. Null from a model that learned from no failures. */
  failureLogit: number | null;
  /** For each of the window's services, higher if more suspect. Its capabilities say on what scale. */
  serviceScores: number[];
}

export interface Predictor {
  /** A window's output depends on it alone, but comes sooner if it follows the one before by a stride. */
  predict(windows: Window[]): ModelOutput[];
  /** Of a label-free model: each service's score in healthy windows, where some have a planted fault. */
  scorePlanted?(cases: TrainingCase[]): { risk: number; positive: boolean }[];
  /** Of a model that can be pooled: the same networks on another graph. */
  withGraph?(graph: ServiceGraph): Pick<Predictor, 'predict'>;
  dispose(): void;
}

/** All that training needs to go on after `epochsDone` epochs. */
export interface Checkpoint {
  epochsDone: number;
  weights: Weights;
  /** None before the first epoch of fine-tuning. */
  optimiser?: AdamState;
}

export type Losses = Pick<EpochReport, 'loss' | 'validationLoss'>;

/** `Case` is what the model's `rounds` prepare, if it has them. */
export interface TrainingRun<Case = TrainingCase> {
  cases: Case[];
  /** See `NetworkPlan`. */
  examples?: Example[];
  validation: Case[];
  resumeFrom?: Checkpoint;
  /** The run ends when so many epochs are done. */
  untilEpoch: number;
  onProgress(progress: Progress): void;
  onEpoch(losses: Losses, checkpoint: Checkpoint): void;
}

export interface Preparation {
  /** With the round, it seeds the draws. */
  caseNumber: number;
  /** Null for a validation case, which is taken as it was recorded. */
  round: number | null;
  thinning: number;
}

/** For a model that prepares its cases afresh every few epochs, each by itself. */
export interface Rounds<Case> {
  /** In a round. */
  epochs(config: Config): number;
  /** Of a long dataset, a round keeps only one window in so many. */
  thinning(setting: ModelSetting, cases: TrainingCase[]): number;
  /** Gives plain data. */
  prepare(setting: ModelSetting, one: TrainingCase, preparation: Preparation): Case;
  /** Its large arrays, which are moved between threads and freed as soon as they have served. */
  buffersOf(prepared: Case): ArrayBuffer[];
}

export interface Model<Case = TrainingCase> {
  rounds?: Rounds<Case>;
  train(setting: ModelSetting, run: TrainingRun<Case>): Promise<Weights>;
  /** Several members' logits are averaged, unless a pooled model's first sees nothing. The backend is `wasm` unless given. */
  load(setting: ModelSetting, members: Weights[], backend?: Backend): Promise<Predictor>;
}
