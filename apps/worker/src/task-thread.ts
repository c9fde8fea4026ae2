// Runs one task, which blocks this thread's event loop for as long as it takes.
import { once } from 'node:events';
import { parentPort } from 'node:worker_threads';
import { InputError, type TaskName } from '@forewarn/contracts';
import type { ThreadMessage } from '@forewarn/orchestration';
import { SCIENCE_HASH, TASKS, type StageOutput } from '@forewarn/pipeline';
import { parseModelFile } from '@forewarn/scoring';

export interface ThreadTask {
  name: TaskName;
  codeVersion: string;
  models: Record<string, Uint8Array>;
  datasetDirs: Record<string, string>;
  sameSource: string[] | undefined;
}

const { name, codeVersion, models, datasetDirs, sameSource }: ThreadTask = (
  await once(parentPort!, 'message')
)[0];
const post = (message: ThreadMessage<StageOutput>): void => parentPort!.postMessage(message);

if (codeVersion !== SCIENCE_HASH)
  throw new InputError(
    'the job was asked of another release of Forewarn than this worker runs. Ask for it again.',
  );

const result = await TASKS[name]({
  models: Object.fromEntries(
    Object.entries(models).map(([role, bytes]) => [role, parseModelFile(bytes)]),
  ),
  datasetDirs,
  sameSource,
  onProgress: (progress) => post({ progress }),
});
post({ result });
