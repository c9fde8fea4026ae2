import { mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@forewarn/client';
import { InputError } from '@forewarn/contracts';
import {
  ARTIFACTS_FOLDER,
  DamagedArtifactError,
  DUMP_FILE,
  openFolderArtifacts,
  readDump,
  syncFile,
  syncFolder,
  verifyArtifact,
} from '@forewarn/store';
import { ProgressDisplay } from '../progress.ts';

const DRAFT_FILE = `${DUMP_FILE}.new`;

/** Fetches only the artifacts that `dir` lacks. Its earlier dump stands until the new one is whole. */
export async function backUp(
  client: Client,
  dir: string,
): Promise<{ artifacts: number; bytes: number; fetched: number }> {
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const names = (await readdir(dir)).filter((name) => name !== 'lost+found');
  if (names.length > 0 && !names.includes(DUMP_FILE) && !names.includes(DRAFT_FILE))
    throw new InputError(`${dir} holds other files. Give a new folder, or an earlier backup.`);
  const draft = join(dir, DRAFT_FILE);
  await writeFile(draft, await client.streamBackup(), { mode: 0o600 });
  // It holds alert targets' secrets, and may have been put in a repository.
  await writeFile(join(dir, '.gitignore'), '*\n');
  const wanted: { artifact: string; bytes: number }[] = [];
  for await (const entry of readDump(draft)) if ('artifact' in entry) wanted.push(entry);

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
