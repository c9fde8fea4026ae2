import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

export { STARTER } from '@forewarn/contracts';

export const starterPath = (): string =>
  createRequire(import.meta.url).resolve('forewarn/starter.json');

/** An ordinary model file. `npm run starter` makes it. */
export const starterFile = (): Promise<Uint8Array> => readFile(starterPath());
