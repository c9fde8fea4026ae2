import { InputError } from '@forewarn/contracts';
import type { ReadOptions, ReadResult } from '@forewarn/telemetry';
import { poolSize, ThreadPool } from '@forewarn/threads';
import { sum } from 'd3-array';
import type { CaseFolder } from './discover.ts';
import readThread from './read-thread.ts';

/** Starting and warming up a thread costs about as much as reading half of this. */
const BYTES_PER_THREAD = 24 << 20;

export const threadsFor = (folders: CaseFolder[], cores: number): number =>
  poolSize(cores, folders.length, sum(folders, ({ bytes }) => bytes) / BYTES_PER_THREAD);

/** Reads each path, on `threads` threads if that is several. A case that is refused gives its error. */
export async function readCases(
  paths: string[],
  options: Partial<ReadOptions>,
  threads: number,
  onRead: (done: number) => void = () => {},
): Promise<(ReadResult | InputError)[]> {
  const pool = new ThreadPool('read-thread', readThread, threads);
  let done = 0;
  async function readOne(path: string): Promise<ReadResult | InputError> {
    const outcome = await pool.call('read', { path, options }).catch((error: unknown) => {
      if (error instanceof InputError) return error;
      throw error;
    });
    onRead(++done);
    return outcome;
  }
  return Promise.all(paths.map(readOne)).finally(() => pool.stop());
}
