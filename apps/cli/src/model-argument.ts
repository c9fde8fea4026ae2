import { STARTER, starterFile } from '@forewarn/scoring';
import { readUserFile } from './user-file.ts';

/** A file that is itself named `starter` is given as `./starter`. */
export const readModelFile = (argument: string): Promise<Uint8Array> =>
  argument === STARTER ? starterFile() : readUserFile(argument);
