// Runs the stages that it is sent, each of which blocks this thread's event loop while it runs.
import { on } from 'node:events';
import { parentPort } from 'node:worker_threads';
import { InputError, type Config, type StageName } from '@forewarn/contracts';
import type { ThreadMessage } from '@forewarn/orchestration';
import { SCIENCE_HASH, STAGES, type StageOutput } from '@forewarn/pipeline';

export interface StageTask {
  stage: StageName;
  config: Config;
  codeVersion: string;
  datasetDir: string;
  inputs: Partial<Record<StageName, Uint8Array>>;
  parentFile?: Uint8Array;
  resumeFrom?: Uint8Array;
}

/**
 * Checkpoints come at a quarter of the time run so far, so a crash costs at most a fifth of the work,
 * and a long run of short epochs does not fill the disk with them.
 */
const CHECKPOINT_GAP = { share: 0.25, maxMs: 60_000 };

const post = (message: ThreadMessage<StageOutput>): void => parentPort!.postMessage(message);

function run(task: StageTask): Promise<StageOutput> {
  if (task.codeVersion !== SCIENCE_HASH)
    throw new InputError(
      'the experiment was submitted to another release of Forewarn than this worker runs. Submit it again.',
    );

  const beganMs = performance.now();
  let checkpointDueMs = 0;

  return STAGES[task.stage].run({
    config: task.config,
    datasetDir: async () => task.datasetDir,
    parentFile: task.parentFile,
    artifact: async (stage) => task.inputs[stage]!,
    onProgress: (progress) => post({ progress }),
    resumeFrom: task.resumeFrom,
    async onEpoch(report, checkpoint) {
      const ranMs = performance.now() - beganMs;
      if (ranMs < checkpointDueMs) return post({ epoch: { report } });
      checkpointDueMs = ranMs + Math.min(CHECKPOINT_GAP.share * ranMs, CHECKPOINT_GAP.maxMs);
      post({ epoch: { report, checkpoint: checkpoint() } });
    },
  });
}

for await (const [task] of on(parentPort!, 'message')) post({ result: await run(task) });
