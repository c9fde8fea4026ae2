import { readFile } from 'node:fs/promises';
import { parseYaml } from '@forewarn/contracts';
import { decodeBuffer } from 'encoding-sniffer';

/** Reads a file that the user named. Node leaves the path out of some errors, such as EISDIR. */
export const readUserFile = (path: string): Promise<Buffer> =>
  readFile(path).catch((error: NodeJS.ErrnoException) => {
    throw Object.assign(error, { path });
  });

/** `shownAs` is its name in errors. */
export const readYamlFile = async (path: string, shownAs: string = path): Promise<unknown> =>
  parseYaml(decodeBuffer(await readUserFile(path), { userEncoding: 'utf-8' }), shownAs);
