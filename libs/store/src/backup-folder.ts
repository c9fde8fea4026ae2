// A backup is a folder with a dump of the database, and the artifacts that the dump refers to.
import { createReadStream } from 'node:fs';
import { parseDump, type DumpEntry } from './dump.ts';

export const DUMP_FILE = 'database.jsonl';
export const ARTIFACTS_FOLDER = 'artifacts';

export const readDump = (file: string): AsyncIterable<DumpEntry> =>
  parseDump(createReadStream(file));
