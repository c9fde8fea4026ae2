// Reads every table as it was at one moment, however long that takes, while others go on writing.
// Rows are found by their place in the table's file (`ctid`), which needs no key and no index.
import { randomBytes } from 'node:crypto';
import { escapeIdentifier, escapeLiteral } from 'pg';
import { listColumns, listTables } from './catalogue.ts';
import type { Database, Queries } from './database.ts';
import { CHANGE_LOG_PREFIX, startChangeLog } from './embedded/change-log.ts';
import { paced, piecesOf } from './pieces.ts';

/** Of 8 KiB each. Listing their rows does not read the large values, which are stored elsewhere. */
const PAGES_PER_LISTING = 64;
const MAX_TRANSACTION_MS = 7 * 24 * 3600 * 1000;

export interface Piece {
  table: string;
  /** A JSON array, as text. */
  rows: string;
}

interface Table {
  name: string;
  pages: number;
  /** SQL for a row's stored size. */
  size: string;
}

async function measureTables(tx: Queries): Promise<Table[]> {
  const columns = await listColumns(tx);
  const tables: Table[] = [];
  for (const name of await listTables(tx)) {
    const [{ pages }] = await tx.$queryRaw<[{ pages: number }]>`
      SELECT (pg_relation_size(quote_ident(${name})) / current_setting('block_size')::int)::int AS pages`;
    const sizes = columns
      .filter(({ table }) => table === name)
      .map(({ column }) => `coalesce(pg_column_size(${escapeIdentifier(column)}), 0)`);
    tables.push({ name, pages, size: sizes.join(' + ') });
  }
  return tables;
}

/** With a change log, the places that were written to since the moment are read from that instead. */
async function* readTable(db: Queries, table: Table, log?: string): AsyncIterable<Piece> {
  function select<T>(places: string, fromTable: string, fromLog: string): Promise<T[]> {
    const present = `SELECT ${fromTable} FROM ${escapeIdentifier(table.name)} t WHERE ctid ${places}`;
    if (!log) return db.$queryRawUnsafe(present);
    const changed = `FROM ${log} WHERE name = ${escapeLiteral(table.name)} AND place ${places}`;
    return paced(() =>
      db.$queryRawUnsafe(`${present} AND ctid NOT IN (SELECT place ${changed})
      UNION ALL SELECT ${fromLog} ${changed} AND before IS NOT NULL`),
    );
  }
  for (let page = 0; page < table.pages; page += PAGES_PER_LISTING) {
    const listed = await select<{ place: string; bytes: number }>(
      `BETWEEN '(${page},0)' AND '(${page + PAGES_PER_LISTING},0)'`,
      `ctid::text AS place, ${table.size} AS bytes`,
      'place::text, octet_length(before)',
    );
    for (const piece of piecesOf(listed)) {
      const rows = await select<{ row: string }>(
        `= ANY('{${piece.map(({ place }) => `"${place}"`).join()}}'::tid[])`,
        'row_to_json(t.*)::text AS row',
        'before',
      );
      yield { table: table.name, rows: `[${rows.map(({ row }) => row).join()}]` };
    }
  }
}

async function isEmbedded(db: Queries): Promise<boolean> {
  const [{ version }] = await db.$queryRaw<[{ version: string }]>`SELECT version()`;
  return /emscripten/i.test(version);
}

/** `atMoment` must be quick. `use` gets its result, and the rows of the same moment. */
export async function withSnapshot<T>(
  db: Database,
  atMoment: (tx: Queries) => Promise<T>,
  use: (found: T, pieces: AsyncIterable<Piece>) => Promise<void>,
): Promise<void> {
  async function* read(from: Queries, tables: Table[], log?: string): AsyncIterable<Piece> {
    for (const table of tables) yield* readTable(from, table, log);
  }
  if (!(await isEmbedded(db)))
    return db.$transaction(
      async (tx) => {
        await tx.$executeRaw`SET LOCAL idle_in_transaction_session_timeout = 0`;
        await use(await atMoment(tx), read(tx, await measureTables(tx)));
      },
      { timeout: MAX_TRANSACTION_MS, isolationLevel: 'RepeatableRead' },
    );

  const schema = CHANGE_LOG_PREFIX + randomBytes(6).toString('hex');
  try {
    const { found, tables, log } = await db.$transaction(async (tx) => ({
      found: await atMoment(tx),
      tables: await measureTables(tx),
      log: await startChangeLog(tx, schema, await listTables(tx)),
    }));
    await use(found, read(db, tables, log));
  } finally {
    await db.$executeRawUnsafe(`DROP SCHEMA IF EXISTS ${schema} CASCADE`);
  }
}
