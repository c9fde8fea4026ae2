// How the CLI finds a local server. A running server leaves a note of its address in its data
// folder and in the user's state folder. The token stays in the data folder alone.
import { readdirSync, readFileSync, existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Connection } from '@forewarn/client';
import { InputError } from '@forewarn/contracts';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { clientEnvironment } from './environment.ts';

export const DEFAULT_DATA_DIR = '.forewarn';

const noteSchema = z.object({ url: z.url(), pid: z.int().min(1), dataDir: z.string() });
type Note = z.output<typeof noteSchema>;

export const tokenFile = (dataDir: string): string => join(dataDir, 'token');
const noteFile = (dataDir: string): string => join(dataDir, 'server.json');
const stateDir = (): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'forewarn', 'servers');

/** Leaves this process's notes until closed. Without a writable home, one of them must do. */
export async function announceServer(
  url: string,
  dataDir: string,
  warn: (message: string) => void,
): Promise<{ close(): Promise<void> }> {
  const note = JSON.stringify({ url, pid: process.pid, dataDir } satisfies Note);
  const pointer = join(stateDir(), `${createHash('sha256').update(dataDir).digest('hex')}.json`);
  const written = [noteFile(dataDir)];
  await writeFileAtomic(noteFile(dataDir), note, { mode: 0o600 });
  try {
    await mkdir(stateDir(), { recursive: true, mode: 0o700 });
    await writeFileAtomic(pointer, note, { mode: 0o600 });
    written.push(pointer);
  } catch (error) {
    warn(`commands in other folders will need FOREWARN_DATA_DIR: ${(error as Error).message}`);
  }
  return {
    async close() {
      for (const file of written) await rm(file, { force: true });
    },
  };
}

/** The note in `file`, unless there is none or its server has died: its port may be another's now. */
function liveNote(file: string): Note[] {
  try {
    const note = noteSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
    process.kill(note.pid, 0);
    return existsSync(tokenFile(note.dataDir)) ? [note] : [];
  } catch {
    return [];
  }
}

function notesOfUser(): Note[] {
  const names = existsSync(stateDir()) ? readdirSync(stateDir()) : [];
  return names.flatMap((name) => liveNote(join(stateDir(), name)));
}

const tokenOf = (note: Note): string => readFileSync(tokenFile(note.dataDir), 'utf8').trim();

/** The server at `givenUrl`, or that the environment names, or else the local one. */
export function findServer(givenUrl?: string): Connection {
  const { FOREWARN_URL, FOREWARN_TOKEN: token, FOREWARN_DATA_DIR: dataDir } = clientEnvironment();
  const url = (givenUrl ?? FOREWARN_URL)?.replace(/\/+$/, '');
  if (url && token) return { url, token };

  const here = liveNote(noteFile(dataDir ?? DEFAULT_DATA_DIR));
  const elsewhere = dataDir ? [] : notesOfUser();
  if (url) {
    // A token found on this machine goes only to the address of the server that made it.
    const note = [...here, ...elsewhere].find((candidate) => candidate.url === url);
    if (note) return { url, token: tokenOf(note) };
    throw new InputError(
      `the server is ${url}, but FOREWARN_TOKEN is not set. Set it to that server's token.`,
    );
  }

  const [note, ...others] = here.length > 0 ? here : elsewhere;
  if (!note)
    throw new InputError(
      `no Forewarn server is running ${dataDir ? `on ${dataDir}` : 'on this machine'}. ` +
        'Start one with "forewarn serve", or set FOREWARN_URL and FOREWARN_TOKEN.',
    );
  if (others.length > 0)
    throw new InputError(
      `several servers are running: ${elsewhere.map((each) => `${each.url} (${each.dataDir})`).join(', ')}. ` +
        'Choose one with FOREWARN_URL or FOREWARN_DATA_DIR.',
    );
  return { url: note.url, token: token ?? tokenOf(note) };
}
