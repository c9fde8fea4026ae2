// Unpacks an uploaded archive and reads every file of the dataset in it.
import { join, sep } from 'node:path';
import { InputError, resolveConfig, type DatasetReport } from '@forewarn/contracts';
import { inspectDataset, unpackArchive, unwrap, type ArchiveLimits } from '@forewarn/dataset';
import type { DatasetFile } from '@forewarn/store';
import { expose } from '@forewarn/threads';

interface Upload {
  archive: string;
  dir: string;
  limits: ArchiveLimits;
}

export interface CheckedUpload {
  /** The dataset's folder, which the paths of `files` start from. */
  root: string;
  files: DatasetFile[];
  report: DatasetReport;
}

async function check({ archive, dir, limits }: Upload): Promise<CheckedUpload> {
  const remedy = `Send one as the request's body, as "curl --data-binary @FILE" does.`;
  const { folder, files } = unwrap(await unpackArchive(archive, dir, limits, remedy));
  const root = join(dir, folder);
  const report = await inspectDataset(root, resolveConfig()).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    // The server's scratch folder means nothing to the caller.
    throw new InputError(error.message.replaceAll(root + sep, '').replaceAll(root, 'the upload'));
  });
  return { root, files, report };
}

export default expose({ check });
