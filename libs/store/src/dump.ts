// A dump is JSON lines: a header, batches of rows, the artifacts that they refer to, and an end mark.
import { ConflictError, InputError } from '@forewarn/contracts';
import { z } from 'zod';
import { SHA256, type ArtifactStore } from './artifacts/store.ts';
import { artifactsInUse, findReferences, type References } from './catalogue.ts';
import type { Database, Queries } from './database.ts';
import { MIGRATION_CHECKSUMS_SQL } from './migrate.ts';
import { withSnapshot } from './snapshot.ts';

const FORMAT = 'forewarn-dump';
const NEWLINE = 10;

const entrySchema = z.union([
  z.object({
    format: z.literal(FORMAT),
    /** The checksums of the migrations that built its tables, in order. */
    migrations: z.array(z.string()),
    sequences: z.record(z.string(), z.string()),
  }),
  /** `rows` is a JSON array as text, so that Postgres alone reads its numbers. */
  z.object({ table: z.string(), rows: z.string() }),
  z.object({ artifact: z.string().regex(SHA256), bytes: z.int() }),
  z.object({ end: z.literal(true) }),
]);
export type DumpEntry = z.output<typeof entrySchema>;

/** Reads only as fast as it is asked to. Node's readline reads a thousand lines ahead, however long they are. */
async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  let parts: Uint8Array[] = [];
  for await (let chunk of chunks) {
    for (let end; (end = chunk.indexOf(NEWLINE)) >= 0; chunk = chunk.subarray(end + 1)) {
      const line = Buffer.concat([...parts, chunk.subarray(0, end)]).toString();
      parts = [];
      yield line;
    }
    parts.push(chunk);
  }
  yield Buffer.concat(parts).toString();
}

/** Parses a dump, and throws unless it reaches its end mark. */
export async function* parseDump(chunks: AsyncIterable<Uint8Array>): AsyncIterable<DumpEntry> {
  for await (const line of linesOf(chunks)) {
    let entry: DumpEntry;
    try {
      entry = entrySchema.parse(JSON.parse(line));
    } catch {
      break;
    }
    if ('end' in entry) return;
    yield entry;
  }
  throw new InputError("the backup's database file is cut short or corrupt. Make another backup.");
}

async function describeMoment(tx: Queries): Promise<{ header: DumpEntry; references: References }> {
  const applied = await tx.$queryRawUnsafe<{ checksum: string }[]>(MIGRATION_CHECKSUMS_SQL);
  const migrations = applied.map(({ checksum }) => checksum);
  const sequences = await tx.$queryRaw<{ name: string; value: string }[]>`
    SELECT sequencename::text AS name, last_value::text AS value FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL`;
  const values = Object.fromEntries(sequences.map(({ name, value }) => [name, value]));
  return {
    header: { format: FORMAT, migrations, sequences: values },
    references: await findReferences(tx),
  };
}

async function listArtifacts(
  artifacts: ArtifactStore,
  references: References,
): Promise<DumpEntry[]> {
  const { inUse, essential: unseen } = await artifactsInUse(artifacts, references);
  const entries: DumpEntry[] = [];
  for await (const { sha256, bytes } of artifacts.list()) {
    if (inUse.has(sha256)) entries.push({ artifact: sha256, bytes });
    unseen.delete(sha256);
  }
  const [lost] = unseen;
  if (lost)
    throw new ConflictError(
      `artifact ${lost} of a dataset or a model is missing from the store, so a backup would not be whole. ` +
        'Copy it back from an earlier backup, or delete what refers to it.',
    );
  return entries;
}

/** Dumps the database as it is at one moment. If it refuses, it has written nothing. */
export function dumpDatabase(
  db: Database,
  artifacts: ArtifactStore,
  write: (entry: DumpEntry) => Promise<void>,
): Promise<void> {
  return withSnapshot(db, describeMoment, async ({ header, references }, pieces) => {
    const listed = await listArtifacts(artifacts, references);
    await write(header);
    for await (const piece of pieces) await write(piece);
    for (const entry of listed) await write(entry);
    await write({ end: true });
  });
}
