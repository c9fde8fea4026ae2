import { once } from 'node:events';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { InputError } from '@forewarn/contracts';
import { readCase, type ReadOptions, type ReadResult } from '@forewarn/telemetry';
import { sum } from 'd3-array';
import type { CaseFolder } from './discover.ts';

/** Starting and warming up a thread costs about as much as reading half of this. */
const BYTES_PER_THREAD = 24 << 20;
/** Each holds a case in memory, and more than this wait for the disk. */
const MAX_THREADS = 8;

export type ReadReply = { result: ReadResult } | { error: Error };

export const threadsFor = (folders: CaseFolder[]): number =>
  Math.min(
    availableParallelism(),
    MAX_THREADS,
    folders.length,
    Math.floor(sum(folders, (folder) => folder.bytes) / BYTES_PER_THREAD),
  );

function startThread(options: Partial<ReadOptions>): Worker {
  const root = dirname(createRequire(import.meta.url).resolve('forewarn/package.json'));
  return new Worker(join(root, 'dist/read-thread.js'), { workerData: options, execArgv: [] });
}

async function readInThread(thread: Worker, path: string): Promise<ReadResult> {
  thread.postMessage(path);
  const [reply] = (await once(thread, 'message')) as [ReadReply];
  if ('result' in reply) return reply.result;
  const { error } = reply;
  throw error.name === 'InputError'
    ? new InputError(error.message)
    : Object.assign(new Error(), error);
}

/** Reads each path, on `threads` threads if that is several. A case that is refused gives its error. */
export async function readCases(
  paths: string[],
  options: Partial<ReadOptions>,
  threads: number,
  onRead: (done: number) => void = () => {},
): Promise<(ReadResult | InputError)[]> {
  const results: (ReadResult | InputError)[] = [];
  const errors = new Map<number, unknown>();
  let [next, done] = [0, 0];
  async function work(read: (path: string) => Promise<ReadResult>): Promise<void> {
    while (next < paths.length && errors.size === 0) {
      const index = next++;
      try {
        results[index] = await read(paths[index]!);
      } catch (error) {
        if (error instanceof InputError) results[index] = error;
        else errors.set(index, error);
      }
      onRead(++done);
    }
  }

  if (threads < 2) await work((path) => readCase(path, options));
  else
    await Promise.all(
      Array.from({ length: threads }, async () => {
        const thread = startThread(options);
        await work((path) => readInThread(thread, path));
        await thread.terminate();
      }),
    );
  if (errors.size > 0) throw errors.get(Math.min(...errors.keys()));
  return results;
}
