import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

/** The name that stands for the shipped model, wherever a model file or a parent does. */
export const STARTER = 'starter';

export const starterPath = (): string =>
  createRequire(import.meta.url).resolve('forewarn/starter.json');

/** An ordinary model file. `npm run starter` makes it. */
export const starterFile = (): Promise<Uint8Array> => readFile(starterPath());
