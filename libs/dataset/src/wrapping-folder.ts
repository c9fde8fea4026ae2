import type { UnpackedFile } from './archive.ts';

/**
 * Removes the folder that wraps all of an archive's files, if there is one. A lone top folder is
 * kept when it is part of the dataset: one case, or RCAEval's `<service>_<fault>`.
 */
export function unwrap(files: UnpackedFile[]): { folder: string; files: UnpackedFile[] } {
  const folder = files[0]?.path.split('/')[0] ?? '';
  const inner = files.map((file) => ({ ...file, path: file.path.slice(folder.length + 1) }));
  const holdsAll = files.every((file) => file.path.startsWith(`${folder}/`));
  const isCase = !inner.some(({ path }) => path.includes('/') || path === 'incidents.csv');
  const isLabel = inner.some(({ path }) => /^\d+\/inject_time\.txt$/.test(path));
  return holdsAll && !isCase && !isLabel ? { folder, files: inner } : { folder: '', files };
}
