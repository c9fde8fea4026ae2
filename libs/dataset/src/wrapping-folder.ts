import type { UnpackedFile } from './archive.ts';

/** Whatever a dataset could read. A README, a licence or a Thumbs.db is none of these. */
const MAY_BE_DATA = /(\.([ct]sv|(nd)?jsonl?|parquet|ya?ml|log)|^(inject_time|logs?)\.txt)(\.gz)?$/i;

/**
 * Removes the folder that wraps an archive's data, if there is one, with the documents beside it. A
 * lone top folder is kept when it is part of the dataset: one case, or RCAEval's `<service>_<fault>`.
 */
export function unwrap(files: UnpackedFile[]): { folder: string; files: UnpackedFile[] } {
  const data = files.filter(({ path }) => path.includes('/') || MAY_BE_DATA.test(path));
  const folder = data[0]?.path.split('/')[0] ?? '';
  const inner = data.map((file) => ({ ...file, path: file.path.slice(folder.length + 1) }));
  const holdsAll = data.every((file) => file.path.startsWith(`${folder}/`));
  const isCase = !inner.some(({ path }) => path.includes('/') || path === 'incidents.csv');
  const isLabel = inner.some(({ path }) => /^\d+\/inject_time\.txt$/.test(path));
  return holdsAll && !isCase && !isLabel ? { folder, files: inner } : { folder: '', files };
}
