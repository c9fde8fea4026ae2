import { existsSync, readFileSync } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError } from '@forewarn/contracts';
import { Thread } from '@forewarn/threads';
import { extract } from 'tar';
import { explainFullDisk } from '../disk.ts';
import { syncFile, syncFolder } from '../fsync.ts';
import { packageFile } from '../package-file.ts';
import type databaseThread from './database-thread.ts';

export interface RunningDatabase {
  url: string;
  close(): Promise<void>;
}

async function syncTree(dir: string): Promise<void> {
  await Promise.all(
    (await readdir(dir, { withFileTypes: true })).map((entry) =>
      (entry.isDirectory() ? syncTree : syncFile)(join(dir, entry.name)),
    ),
  );
  await syncFolder(dir);
}

/** Unpacks the build's empty database beside `dir` and renames it, so a crash leaves no half of one. */
export async function createDatabase(dir: string): Promise<void> {
  const { dependencies } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
  const file = packageFile(`dist/empty-database-${dependencies['@electric-sql/pglite']}.tar.gz`);
  const draft = `${dir}.new`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { mode: 0o700 });
  extract({ file, cwd: draft, sync: true, strict: true });
  await syncTree(draft);
  await rename(draft, dir);
  await syncFolder(dirname(dir));
}

/**
 * Runs PGlite on `dir` in a thread of its own, where its queries and fsyncs cannot stall this
 * event loop. The caller must hold the folder's lock: a second opener would lose commits.
 * If the thread fails later, its error is uncaught and ends the process, as a Postgres PANIC would.
 */
export async function startEmbeddedDatabase(dir: string): Promise<RunningDatabase> {
  if (!existsSync(dir)) await createDatabase(dir);
  const thread = new Thread<typeof databaseThread>('database-thread', {
    idleMs: Infinity,
    youngMebibytes: 3,
    onIdleCrash: explainFullDisk(dir),
  });
  const url = await thread.call('open', dir).catch(async (error: Error) => {
    await thread.stop();
    throw new InputError(
      `cannot open the database in ${dir} (${error.message}). Check that the disk has room, ` +
        'or restore the data folder from a copy.',
    );
  });
  return {
    url,
    async close() {
      await thread.call('close', undefined);
      await thread.stop();
    },
  };
}
