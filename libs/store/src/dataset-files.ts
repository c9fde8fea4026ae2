// A stored dataset is one artifact per file and a manifest that names them, so versions share their
// common files, and the manifest's hash depends on paths and content alone.
import { createReadStream } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readArtifact, type ArtifactStore } from './artifacts/store.ts';
import { requireDiskSpace } from './disk.ts';

export interface DatasetFile {
  /** Relative to the dataset's folder, with `/` between its parts. */
  path: string;
  bytes: number;
}

interface Manifest {
  files: (DatasetFile & { sha256: string })[];
}

export function totalBytes(files: DatasetFile[]): number {
  return files.reduce((sum, file) => sum + file.bytes, 0);
}

/** Stores the `files` of `dir`, and returns the address of their manifest. */
export async function storeDatasetFiles(
  artifacts: ArtifactStore,
  dir: string,
  files: DatasetFile[],
): Promise<string> {
  const manifest: Manifest = { files: [] };
  for (const { path, bytes } of files.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    const sha256 = await artifacts.put(createReadStream(join(dir, path)), bytes);
    manifest.files.push({ path, bytes, sha256 });
  }
  const json = Buffer.from(JSON.stringify(manifest));
  return artifacts.put([json], json.length);
}

export async function listDatasetFiles(
  artifacts: ArtifactStore,
  manifestSha256: string,
): Promise<Manifest['files']> {
  return JSON.parse(String(await readArtifact(artifacts, manifestSha256))).files;
}

/** Writes a stored dataset's files into the existing folder `dir`. */
export async function restoreDatasetFiles(
  artifacts: ArtifactStore,
  manifestSha256: string,
  dir: string,
): Promise<void> {
  await restoreFiles(artifacts, await listDatasetFiles(artifacts, manifestSha256), dir);
}

/** The same for some of its files. */
export async function restoreFiles(
  artifacts: ArtifactStore,
  files: Manifest['files'],
  dir: string,
): Promise<void> {
  await requireDiskSpace(dir, totalBytes(files));
  for (const { path, sha256 } of files) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), artifacts.read(sha256));
  }
}
