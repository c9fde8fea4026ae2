// Uses the driver alone, since Prisma keeps the parameters of its latest queries in memory.
import { InputError } from '@forewarn/contracts';
import pg, { escapeIdentifier } from 'pg';
import { TABLES_SQL } from './catalogue.ts';
import { connectionConfig } from './connection.ts';
import type { DumpEntry } from './dump.ts';
import { MIGRATION_CHECKSUMS_SQL } from './migrate.ts';

/** Both kinds of database end a transaction that is idle for 10 s. */
const KEEP_ALIVE_MS = 2000;
const INSERT_CHARACTERS = 2 ** 19;

const IS_SUSPENDED_SQL = `settings->>'suspended' = 'true'`;

export interface RestoreOptions {
  /** Leaves no alert target suspended, for a server that replaces the one that was backed up. */
  resumeAlerts?: boolean;
}

type RestoreArtifact = (sha256: string, bytes: number) => Promise<void>;

async function requireEmpty(db: pg.Client, tables: string[]): Promise<void> {
  for (const table of tables) {
    await db.query(`LOCK TABLE ${table}`);
    if ((await db.query(`SELECT FROM ${table} LIMIT 1`)).rowCount)
      throw new InputError(
        'the database is not empty, and a restore never overwrites. ' +
          'Use a new --data-dir or DATABASE_URL, on which no server has run.',
      );
  }
}

/** Runs `load` without foreign keys and triggers, so that tables may come in any order. */
async function withoutConstraints(
  db: pg.Client,
  tables: string[],
  load: () => Promise<void>,
): Promise<void> {
  const { rows: keys } = await db.query<{ table: string; name: string; definition: string }>(`
    SELECT conrelid::regclass::text AS table, quote_ident(conname) AS name,
      pg_get_constraintdef(oid) AS definition
    FROM pg_constraint WHERE contype = 'f' AND connamespace = quote_ident(current_schema())::regnamespace`);
  const alter = (table: string, change: string): Promise<unknown> =>
    db.query(`ALTER TABLE ${table} ${change}`);
  for (const { table, name } of keys) await alter(table, `DROP CONSTRAINT ${name}`);
  for (const table of tables) await alter(table, 'DISABLE TRIGGER USER');
  await load();
  for (const table of tables) await alter(table, 'ENABLE TRIGGER USER');
  for (const { table, name, definition } of keys)
    await alter(table, `ADD CONSTRAINT ${name} ${definition}`);
}

/**
 * Splits a JSON array of objects into shorter ones, without reading its numbers. A dump may hold many
 * large rows on one line, and the database makes several copies of what it is sent.
 */
export function* splitRows(rows: string, characters: number = INSERT_CHARACTERS): Iterable<string> {
  let start = 1;
  for (
    let i = 1, depth = 0, inString = false;
    rows.length - start > 2 * characters && i < rows.length;
    i++
  ) {
    const character = rows[i];
    if (character === '\\') i++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === '{') depth++;
    else if (character === '}') depth--;
    else if (character === ',' && depth === 0 && i - start >= characters) {
      yield `[${rows.slice(start, i)}]`;
      start = i + 1;
    }
  }
  yield `[${rows.slice(start)}`;
}

async function load(
  db: pg.Client,
  entry: DumpEntry,
  restoreArtifact: RestoreArtifact,
): Promise<void> {
  if ('artifact' in entry) {
    // If the connection is lost, the next statement says so.
    const keepAlive = setInterval(() => db.query('SELECT').catch(() => {}), KEEP_ALIVE_MS);
    await restoreArtifact(entry.artifact, entry.bytes).finally(() => clearInterval(keepAlive));
  } else if ('table' in entry) {
    const table = escapeIdentifier(entry.table);
    for (const rows of splitRows(entry.rows))
      await db.query(
        `INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, $1)`,
        [rows],
      );
  } else if ('format' in entry) {
    const { rows } = await db.query<{ checksum: string }>(MIGRATION_CHECKSUMS_SQL);
    if (String(entry.migrations) !== String(rows.map(({ checksum }) => checksum)))
      throw new InputError(
        "the backup's tables are not this database's. Upgrade Forewarn if a newer release made it, and restore to a new database.",
      );
    for (const sequence of Object.entries(entry.sequences))
      await db.query('SELECT setval(quote_ident($1), $2)', sequence);
  }
}

/** The mark is in a target's settings, since the tables of every release can hold it there. */
async function markTargets(db: pg.Client, suspended: boolean): Promise<string[]> {
  await db.query(
    suspended
      ? `UPDATE "AlertTarget" SET settings = (settings::jsonb || '{"suspended": true}')::json`
      : `UPDATE "AlertTarget" SET settings = (settings::jsonb - 'suspended')::json WHERE ${IS_SUSPENDED_SQL}`,
  );
  const { rows } = await db.query<{ name: string }>(
    `SELECT name FROM "AlertTarget" WHERE ${IS_SUSPENDED_SQL} ORDER BY name`,
  );
  return rows.map(({ name }) => name);
}

/**
 * Loads a dump into an empty database that has just the dump's migrations, whole or not at all.
 * Its alert targets may be another server's still, so it suspends them, and returns their names.
 */
export async function restoreDatabase(
  url: string,
  entries: AsyncIterable<DumpEntry>,
  restoreArtifact: RestoreArtifact,
  { resumeAlerts = false }: RestoreOptions = {},
): Promise<string[]> {
  // A lost connection also fails the query, which is where it is reported.
  const db = new pg.Client(connectionConfig(url)).on('error', () => {});
  await db.connect();
  try {
    await db.query('BEGIN; SET LOCAL statement_timeout = 0');
    const tables = (await db.query<{ name: string }>(TABLES_SQL)).rows.map(({ name }) =>
      escapeIdentifier(name),
    );
    await requireEmpty(db, tables);
    await withoutConstraints(db, tables, async () => {
      for await (const entry of entries) await load(db, entry, restoreArtifact);
    });
    const suspended = await markTargets(db, !resumeAlerts);
    await db.query('COMMIT');
    // Otherwise the server's first vacuum would read every row, and hold up the embedded database.
    await db.query('SET statement_timeout = 0');
    await db.query(`VACUUM (ANALYZE) ${tables.join()}`);
    return suspended;
  } finally {
    await db.end();
  }
}
