import { readFile } from 'node:fs/promises';
import { parseYaml } from '@forewarn/contracts';

/** Reads a file that the user named. Node leaves the path out of some errors, such as EISDIR. */
export const readUserFile = (path: string): Promise<Buffer> =>
  readFile(path).catch((error: NodeJS.ErrnoException) => {
    throw Object.assign(error, { path });
  });

/** `shownAs` is its name in errors. */
export const readYamlFile = async (path: string, shownAs: string = path): Promise<unknown> =>
  parseYaml(String(await readUserFile(path)), shownAs);
