import { resolve } from 'node:path';
import type { Platform } from '@forewarn/server';

/** What a server that has started tells its user. */
export const greeting = ({ url, signInUrl, storage }: Platform, dataDir: string): string =>
  [
    `Forewarn is listening on ${url}`,
    storage,
    `Its token is in ${resolve(dataDir, 'token')}. Stop it with Ctrl-C.`,
    `Open the console: ${signInUrl}`,
    'That link works once; "forewarn console" prints another.',
  ].join('\n');
