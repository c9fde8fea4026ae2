// Unpacks an upload, and reads every file of the dataset in it.
import { mkdir, rename, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { InputError, resolveConfig, type DatasetReport } from '@forewarn/contracts';
import { inspectDataset, unpackArchive, unwrap, type ArchiveLimits } from '@forewarn/dataset';
import type { DatasetFile } from '@forewarn/store';
import { expose } from '@forewarn/threads';
import { metricsFileName } from './body-format.ts';

interface Upload {
  /** An archive, or a lone metrics file. */
  body: string;
  dir: string;
  limits: ArchiveLimits;
}

export interface CheckedUpload {
  /** The dataset's folder, which the paths of `files` start from. */
  root: string;
  files: DatasetFile[];
  report: DatasetReport;
}

const LONE_CASE = 'recording';
const LONE_FILE_ADVICE =
  'A lone file is read as the metrics of one healthy case. For anything else, upload a zip or tar.gz of the folder that holds the cases and incidents.csv.';

type Unpacked = Omit<CheckedUpload, 'report'>;

async function unpack({ body, dir, limits }: Upload): Promise<Unpacked> {
  const remedy = "Pack the dataset's folder again, and upload that.";
  const { folder, files } = unwrap(await unpackArchive(body, dir, limits, remedy));
  return { root: join(dir, folder), files };
}

async function asLoneCase({ body, dir }: Upload, name: string): Promise<Unpacked> {
  const file = { path: `${LONE_CASE}/${name}`, bytes: (await stat(body)).size };
  await mkdir(join(dir, LONE_CASE), { recursive: true });
  await rename(body, join(dir, file.path));
  return { root: dir, files: [file] };
}

async function check(upload: Upload): Promise<CheckedUpload> {
  const loneName = await metricsFileName(upload.body);
  const { root, files } = await (loneName ? asLoneCase(upload, loneName) : unpack(upload));
  const report = await inspectDataset(root, resolveConfig()).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    // The server's scratch folder means nothing to the caller.
    const cause = error.message.replaceAll(root + sep, '').replaceAll(root, 'the upload');
    throw new InputError(
      loneName ? `${cause.replaceAll(files[0]!.path, 'the file')}\n${LONE_FILE_ADVICE}` : cause,
    );
  });
  return { root, files, report };
}

export default expose({ check });
