import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '@forewarn/contracts';
import Papa from 'papaparse';
import type { Row } from './tables.ts';

export const ROWS_PER_WRITE = 500;

export const toCsv = (rows: Row[]): string => `${Papa.unparse(rows, { newline: '\n' })}\n`;

export const toIso = (seconds: number | null): string | null =>
  seconds === null ? null : new Date(seconds * 1000).toISOString().replace('.000', '');

/** Refuses a folder with anything in it, since old cases would mix with the new labels. */
export async function fillEmptyFolder<T>(dir: string, fill: () => Promise<T>): Promise<T> {
  await mkdir(dir, { recursive: true });
  if ((await readdir(dir)).length > 0)
    throw new InputError(`${dir} is not empty. Give the simulator a new or empty folder`);
  try {
    return await fill();
  } catch (error) {
    for (const entry of await readdir(dir)) await rm(join(dir, entry), { recursive: true });
    throw error;
  }
}
