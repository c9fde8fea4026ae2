import { existsSync, statfsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { InputError } from '@forewarn/contracts';

export class DiskFullError extends Error {}

const MIB = 2 ** 20;

/** Kept free so that the database, which shares the disk, can still commit. */
const DISK_RESERVE_BYTES = 256 * MIB;

/** How much can be written under `dir` without eating into the reserve. */
export async function spareDiskBytes(dir: string): Promise<number> {
  const { bavail, bsize } = await statfs(dir);
  return Math.max(0, bavail * bsize - DISK_RESERVE_BYTES);
}

export async function requireDiskSpace(dir: string, bytes: number): Promise<void> {
  if (bytes < (await spareDiskBytes(dir))) return;
  throw new DiskFullError(
    `the server's disk is too full to write ${Math.ceil(bytes / MIB)} MiB and keep ` +
      `${DISK_RESERVE_BYTES / MIB} MiB in reserve. Free some space, then try again.`,
  );
}

/** The embedded database fails in other words when it cannot make its next 16 MiB file of log. */
function isFull(dir: string): boolean {
  const disk = existsSync(dir) && statfsSync(dir);
  return disk && disk.bavail * disk.bsize <= 16 * MIB;
}

/** A handler for any error, that puts a full disk into words. `dir` is where the work was writing. */
export function explainFullDisk(dir: string): (error: unknown) => never {
  return (error) => {
    const { code, message, dest, path = dir } = error as NodeJS.ErrnoException & { dest?: string };
    const saysFull = /ENOSPC|EDQUOT|no space left|quota exceeded/i.test(`${code} ${message}`);
    if (!saysFull && (error instanceof InputError || !isFull(dir))) throw error;
    const written = resolve(dest ?? path);
    const folder = written.startsWith(resolve(dir)) ? resolve(dir) : dirname(written);
    throw new InputError(
      `the disk that holds ${folder} is full. Free some space there, then try again.`,
    );
  };
}
