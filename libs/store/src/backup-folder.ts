// A backup is a folder with a dump of the database, and the artifacts that the dump refers to.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { parseDump, type DumpEntry } from './dump.ts';

export const DUMP_FILE = 'database.jsonl';
export const ARTIFACTS_FOLDER = 'artifacts';

export async function* readDump(file: string): AsyncIterable<DumpEntry> {
  const input = createReadStream(file);
  try {
    yield* parseDump(createInterface({ input }));
  } finally {
    input.destroy();
  }
}
