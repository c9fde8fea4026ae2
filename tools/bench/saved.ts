// What a benchmark keeps in its --out folder, so that a stopped run goes on where it was.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** Works in `out`, or given none in a folder that is removed afterwards. */
export async function inFolder<T>(
  out: string | undefined,
  work: (dir: string) => Promise<T>,
): Promise<T> {
  const dir = resolve(out ?? (await mkdtemp(join(tmpdir(), 'forewarn-bench-'))));
  await mkdir(dir, { recursive: true });
  try {
    return await work(dir);
  } finally {
    if (!out) await rm(dir, { recursive: true });
  }
}

/** Returns `path`, a file or a folder. Unless it is there, `make` writes a draft that then becomes it. */
export async function once(
  path: string,
  make: (draft: string) => Promise<unknown>,
): Promise<string> {
  if (existsSync(path)) return path;
  const draft = `${path}.draft`;
  await mkdir(dirname(path), { recursive: true });
  await rm(draft, { recursive: true, force: true });
  await make(draft);
  await rename(draft, path);
  return path;
}
