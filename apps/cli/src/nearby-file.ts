import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/** Where a case's dataset keeps a file: beside the case's files, or up to three folders above. */
export const nearbyFile = (casePath: string, name: string): string | undefined =>
  ['.', '..', '../..', '../../..']
    .map((up) => resolve(casePath, up, name))
    .find((file) => existsSync(file));
