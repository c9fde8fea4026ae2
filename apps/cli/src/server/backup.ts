import { mkdir, open, readdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@forewarn/client';
import { InputError } from '@forewarn/contracts';
import {
  ARTIFACTS_FOLDER,
  DamagedArtifactError,
  DUMP_FILE,
  explainFullDisk,
  openFolderArtifacts,
  parseDump,
  syncFile,
  syncFolder,
  verifyArtifact,
} from '@forewarn/store';
import { ProgressDisplay } from '../progress.ts';

const DRAFT_FILE = `${DUMP_FILE}.new`;
/** Syncing gigabytes at once would hold up the commits of a server on the same disk. */
const SYNC_BYTES = 32 * 2 ** 20;

/** Writes the server's dump to `file`, and passes it on. */
async function* saveDump(client: Client, file: string): AsyncIterable<Uint8Array> {
  const chunks = await client.streamBackup();
  const handle = await open(file, 'w', 0o600);
  let unsynced = 0;
  try {
    for await (const chunk of chunks) {
      await handle.writeFile(chunk);
      if ((unsynced += chunk.length) >= SYNC_BYTES) {
        await handle.datasync();
        unsynced = 0;
      }
      yield chunk;
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) throw error;
    throw new InputError(
      'the backup broke off. Check that the server is running, and its log, then try again.',
    );
  } finally {
    await handle.close();
  }
}

interface BackedUp {
  artifacts: number;
  bytes: number;
  fetched: number;
}

/** Fetches only the artifacts that `dir` lacks. Its earlier dump stands until the new one is whole. */
export const backUp = (client: Client, dir: string): Promise<BackedUp> =>
  fillFolder(client, dir).catch(explainFullDisk(dir));

async function fillFolder(client: Client, dir: string): Promise<BackedUp> {
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const names = (await readdir(dir)).filter((name) => name !== 'lost+found');
  if (names.length > 0 && !names.includes(DUMP_FILE) && !names.includes(DRAFT_FILE))
    throw new InputError(`${dir} holds other files. Give a new folder, or an earlier backup.`);
  const draft = join(dir, DRAFT_FILE);
  const wanted: { artifact: string; bytes: number }[] = [];
  for await (const entry of parseDump(saveDump(client, draft)))
    if ('artifact' in entry) wanted.push(entry);
  // It holds alert targets' secrets, and may have been put in a repository.
  await writeFile(join(dir, '.gitignore'), '*\n');

  const copies = await openFolderArtifacts(join(dir, ARTIFACTS_FOLDER));
  const display = new ProgressDisplay();
  const result = { artifacts: 0, bytes: 0, fetched: 0 };
  try {
    for (const { artifact, bytes } of wanted) {
      const [done, total] = [result.artifacts++, wanted.length];
      display.update('backup', { done, total, message: `artifact ${done + 1} of ${total}` });
      result.bytes += bytes;
      await verifyArtifact(copies, artifact).catch(async (error: unknown) => {
        if (!(error instanceof DamagedArtifactError)) throw error;
        if ((await copies.put(await client.streamArtifact(artifact), bytes)) !== artifact)
          throw new InputError(`artifact ${artifact} was damaged on its way. Try again.`);
        result.fetched++;
      });
    }
  } finally {
    display.stop();
  }
  await syncFile(draft);
  await rename(draft, join(dir, DUMP_FILE));
  await syncFolder(dir);
  return result;
}
