// Where an install keeps its data is set by variables, which a new shell may lack. Without this
// guard the server would then start empty, and watch nothing, with no sign of it.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '@forewarn/contracts';
import writeFileAtomic from 'write-file-atomic';
import type { ServerEnvironment } from './environment.ts';

const VARIABLES = ['DATABASE_URL', 'FOREWARN_ARTIFACTS'] as const;

/** Names only, since the values hold passwords. */
const noteFile = (dataDir: string): string => join(dataDir, 'outside-storage');

export async function requireSameStorage(
  dataDir: string,
  environment: ServerEnvironment,
): Promise<void> {
  const noted = await readFile(noteFile(dataDir), 'utf8').catch(() => '');
  const unset = VARIABLES.filter((name) => noted.includes(name) && !environment[name]);
  if (unset.length > 0)
    throw new InputError(
      `${dataDir} was last used with ${unset.join(' and ')}, so its data is not in this folder. ` +
        `Set that again. To do without that data, pass another --data-dir, or delete ${noteFile(dataDir)}.`,
    );
}

/** Call it once the storage has answered, so that a mistyped address binds nothing. */
export async function noteStorage(dataDir: string, environment: ServerEnvironment): Promise<void> {
  const set = VARIABLES.filter((name) => environment[name]);
  if (set.length > 0) await writeFileAtomic(noteFile(dataDir), `${set.join('\n')}\n`);
}

export const describeStorage = (environment: ServerEnvironment): string =>
  `Database: ${environment.DATABASE_URL ? 'Postgres' : 'embedded'}. ` +
  `Queue: ${environment.REDIS_URL ? 'Redis' : 'in the database'}. ` +
  `Artifacts: ${environment.FOREWARN_ARTIFACTS ?? 'in the data folder'}.`;
