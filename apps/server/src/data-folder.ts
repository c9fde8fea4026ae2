import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { InputError } from '@forewarn/contracts';
import { generateToken, lockFolder } from '@forewarn/store';
import writeFileAtomic from 'write-file-atomic';
import { tokenFile } from './discovery.ts';

export interface DataFolder {
  dir: string;
  databaseDir: string;
  artifactsDir: string;
  scratchDir: string;
  close(): Promise<void>;
}

/** Marks a folder as ours. */
const MARKER = 'forewarn-data';

export const isDataFolder = (path: string): boolean => existsSync(join(path, MARKER));

/** Opening a folder changes its mode and empties its scratch space, so it must be ours or empty. */
async function createOrAdopt(dir: string): Promise<void> {
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const names = (await readdir(dir)).filter((name) => !['lost+found', '.DS_Store'].includes(name));
  if (names.length > 0 && !names.includes(MARKER)) throw new Error('it holds other files');
  await chmod(dir, 0o700);
  await writeFile(join(dir, MARKER), '');
  await mkdir(join(dir, 'artifacts'), { recursive: true });
}

/** Creates the folder if need be, and holds its lock until closed. */
export async function openDataFolder(path: string): Promise<DataFolder> {
  const dir = resolve(path);
  await createOrAdopt(dir).catch((error: Error) => {
    throw new InputError(
      `cannot use ${dir} as the data folder (${error.message}). Pass a new or empty folder as --data-dir.`,
    );
  });
  const lock = await lockFolder(dir);
  const scratchDir = join(dir, 'scratch');
  await rm(scratchDir, { recursive: true, force: true });
  await mkdir(scratchDir);
  // Keeps the token out of a repository that `serve` happens to be run in.
  await writeFileAtomic(join(dir, '.gitignore'), '*\n');
  return {
    dir,
    databaseDir: join(dir, 'database'),
    artifactsDir: join(dir, 'artifacts'),
    scratchDir,
    close: lock.release,
  };
}

/** The admin token: `chosen` if there is one, else the folder's, else a new one. */
export async function keepAdminToken(dir: string, chosen: string | undefined): Promise<string> {
  const kept = await readFile(tokenFile(dir), 'utf8').catch(() => '');
  const token = chosen ?? (kept.trim() || generateToken());
  await writeFileAtomic(tokenFile(dir), `${token}\n`, { mode: 0o600 });
  return token;
}
