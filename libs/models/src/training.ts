// Trains a model's networks, one for each fold, on as many cores as it is given. Every draw is seeded by
// its case, round or epoch, and a network resumes exactly from a checkpoint. So any thread may take any
// step, and the weights do not depend on how many there are.
import { capabilitiesOf, type Progress } from '@forewarn/contracts';
import { freeBuffer, poolSize, ThreadPool } from '@forewarn/threads';
import { min, range, sum } from 'd3-array';
import type { Weights } from './batch.ts';
import type { Example } from './ltfp/example.ts';
import type { Checkpoint, Losses, ModelSetting, TrainingCase } from './model.ts';
import { MODELS } from './models.ts';
import trainingThread from './training-thread.ts';

/** Below both of these, starting threads takes longer than they save. */
const WORTH_THREADS = { windows: 15_000, values: 2_000_000 };

/** What one network learns from. Plans that hold the same case share the work on it. */
export interface NetworkPlan {
  cases: TrainingCase[];
  /** For LTFP: windows that were labelled elsewhere, drawn beside those of the cases by their shares. */
  examples?: Example[];
  /** Only measured, for each epoch's validation loss. */
  validation: TrainingCase[];
}

/** How far one network has come. Plain data, from which training resumes. */
export interface NetworkState {
  /** Given before any epoch for fine-tuning. */
  checkpoint?: Checkpoint;
  /** Of each epoch so far. */
  losses: Losses[];
  /** Once it is trained. */
  weights?: Weights;
}

export interface Training {
  threads: number;
  onProgress(network: number, progress: Progress): void;
  /** Called whenever a state has gained an epoch or its weights. Throwing stops the training. */
  onChange?(): void;
}

/** Advances each plan's state, in place, until it has its weights. */
export async function trainNetworks(
  setting: ModelSetting,
  plans: NetworkPlan[],
  states: NetworkState[],
  { threads, onProgress, onChange }: Training,
): Promise<void> {
  const { config } = setting;
  const { epochs } = config.training;
  const { rounds } = MODELS[config.model];
  const roundEpochs = rounds?.epochs(config) ?? epochs;
  const roundCount = Math.ceil(epochs / roundEpochs);
  const all = [...new Set(plans.flatMap((plan) => plan.cases))];
  const thinning = rounds?.thinning(setting, all) ?? 1;
  const size = poolSize(threads, usefulThreads(setting, plans, all, roundCount));
  const pool = new ThreadPool('training-thread', trainingThread, size);

  const prepare = async (one: TrainingCase, caseNumber: number, round: number | null) => {
    const preparation = { caseNumber, round, thinning };
    return rounds ? pool.call('prepare', { setting, one, preparation }) : one;
  };
  const prepared = new Map<number, Map<TrainingCase, Promise<unknown>>>();
  function casesFor(plan: NetworkPlan, round: number): Promise<unknown[]> {
    const known = prepared.get(round) ?? new Map();
    prepared.set(round, known);
    for (const one of plan.cases)
      if (!known.has(one)) known.set(one, prepare(one, all.indexOf(one), round));
    return Promise.all(plan.cases.map((one) => known.get(one)));
  }
  async function forget(round: number): Promise<void> {
    const cases = [...prepared.get(round)!.values()];
    prepared.delete(round);
    if (rounds) (await Promise.all(cases)).flatMap(rounds.buffersOf).forEach(freeBuffer);
  }
  const roundOf = ({ checkpoint }: NetworkState): number =>
    Math.min(roundCount - 1, Math.floor((checkpoint?.epochsDone ?? 0) / roundEpochs));

  async function trainOne(network: number, together: NetworkState[]): Promise<void> {
    const [plan, state] = [plans[network]!, states[network]!];
    const validation = await Promise.all(plan.validation.map((one, i) => prepare(one, i, null)));
    for (let round = roundOf(state); round < roundCount; round++) {
      const cases = await casesFor(plan, round);
      const untilEpoch = Math.min(epochs, (round + 1) * roundEpochs);
      const { examples } = plan;
      const trained = pool.call(
        'train',
        {
          setting,
          run: { cases, examples, validation, resumeFrom: state.checkpoint, untilEpoch },
          areCopies: size > 1,
        },
        {
          onEvent(event) {
            if ('progress' in event) return onProgress(network, event.progress);
            state.losses.push(event.losses);
            state.checkpoint = event.checkpoint;
            onChange?.();
          },
        },
      );
      const isLast = round + 1 === roundCount;
      const [weights] = await Promise.all([
        trained,
        size > 1 && !isLast && casesFor(plan, round + 1),
      ]);
      if (isLast) Object.assign(state, { weights, checkpoint: undefined });
      const needed = min(together, (each) => (each.weights ? undefined : roundOf(each)));
      for (const each of prepared.keys())
        if (roundCount > 1 && each < (needed ?? Infinity)) await forget(each);
    }
    onChange?.();
  }

  // A sweep judges a trial by its first network, so with one thread that comes first.
  const waiting = range(plans.length).filter((network) => !states[network]!.weights);
  try {
    for (const together of size > 1 ? [waiting] : waiting.map((network) => [network])) {
      const own = together.map((network) => states[network]!);
      await Promise.all(together.map((network) => trainOne(network, own)));
    }
    for (const round of prepared.keys()) await forget(round);
  } finally {
    await pool.stop();
  }
}

function usefulThreads(
  { config }: ModelSetting,
  plans: NetworkPlan[],
  cases: TrainingCase[],
  roundCount: number,
): number {
  const { backend, epochs, windowsPerEpoch } = config.training;
  // libtensorflow has threads of its own, and a rule learns nothing.
  if (backend === 'tfjs-node' || capabilitiesOf(config).isRule) return 1;
  const rows = sum(cases, ({ timeline }) => timeline.length);
  const windows = plans.length * epochs * (windowsPerEpoch ?? rows);
  const values =
    roundCount * sum(cases, ({ timeline }) => timeline.length * timeline.series.length);
  if (windows < WORTH_THREADS.windows && values < WORTH_THREADS.values) return 1;
  return plans.length + (MODELS[config.model].rounds ? cases.length : 0);
}
