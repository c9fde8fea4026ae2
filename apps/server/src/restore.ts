import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '@forewarn/contracts';
import {
  ARTIFACTS_FOLDER,
  connectDatabase,
  DamagedArtifactError,
  DUMP_FILE,
  explainFullDisk,
  folderArtifacts,
  locateSharedArtifacts,
  migrate,
  openArtifacts,
  readDump,
  restoreDatabase,
  startEmbeddedDatabase,
  withSmallHeap,
  type RestoreOptions,
  type RunningDatabase,
} from '@forewarn/store';
import { openDataFolder, type DataFolder } from './data-folder.ts';
import { serverEnvironment } from './environment.ts';
import { noteStorage, requireSameStorage } from './storage.ts';

interface Restored {
  artifacts: number;
  suspendedTargets: string[];
}

async function countMigrations(file: string): Promise<number> {
  for await (const entry of readDump(file))
    if ('migrations' in entry) return entry.migrations.length;
  throw new InputError(`${file} has no header. Make another backup.`);
}

async function load(
  dir: string,
  url: string,
  folder: DataFolder,
  options: RestoreOptions,
): Promise<Restored> {
  const { FOREWARN_ARTIFACTS: shared } = serverEnvironment();
  // An earlier release's rows go into that release's tables, which the server then migrates.
  await migrate(url, await countMigrations(join(dir, DUMP_FILE)));
  const db = connectDatabase(url);
  try {
    const location = shared ? await locateSharedArtifacts(db, shared) : folder.artifactsDir;
    const artifacts = await openArtifacts(location, folder.scratchDir);
    const copies = folderArtifacts(join(dir, ARTIFACTS_FOLDER), folder.scratchDir);
    let count = 0;
    const suspendedTargets = await restoreDatabase(
      url,
      readDump(join(dir, DUMP_FILE)),
      async (sha256, bytes) => {
        await artifacts.put(copies.read(sha256), bytes);
        count++;
      },
      options,
    );
    return { artifacts: count, suspendedTargets };
  } catch (error) {
    if (!(error instanceof DamagedArtifactError)) throw error;
    throw new InputError(`the backup's ${error.message}, so nothing was restored. Back up again.`);
  } finally {
    await db.$disconnect();
  }
}

async function restoreInto(
  dir: string,
  dataDir: string,
  options: RestoreOptions,
): Promise<Restored> {
  if (!existsSync(join(dir, DUMP_FILE)))
    throw new InputError(`${dir} has no ${DUMP_FILE}. Give a folder made by "forewarn backup".`);
  const environment = serverEnvironment();
  const { DATABASE_URL } = environment;
  const folder = await openDataFolder(dataDir);
  let embedded: RunningDatabase | undefined;
  try {
    await requireSameStorage(folder.dir, environment);
    if (!DATABASE_URL) embedded = await startEmbeddedDatabase(folder.databaseDir);
    const restored = await load(dir, DATABASE_URL ?? embedded!.url, folder, options);
    await noteStorage(folder.dir, environment);
    return restored;
  } finally {
    await embedded?.close();
    await folder.close();
  }
}

/** Restores to wherever `serve` would keep its data, given the same folder and environment. */
export const restore = (dir: string, dataDir: string, options: RestoreOptions): Promise<Restored> =>
  withSmallHeap(() => restoreInto(dir, dataDir, options)).catch(explainFullDisk(dataDir));
