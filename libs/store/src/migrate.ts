// Applies prisma/migrations and records them in Prisma's own ledger, as `prisma migrate deploy`
// would. It is our own because that command needs the Prisma CLI and a native engine, which it
// downloads when it is installed. A restore also has to stop at the migration of its backup.
import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '@forewarn/contracts';
import pg from 'pg';
import { connectionConfig, namedSchema } from './connection.ts';
import type { Queries } from './database.ts';
import { packageFile } from './package-file.ts';

/** The advisory lock that Prisma's tools take too. */
const MIGRATION_LOCK = 72_707_369;

const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY,
  checksum varchar(64) NOT NULL,
  finished_at timestamptz,
  migration_name varchar(255) NOT NULL,
  logs text,
  rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(),
  applied_steps_count integer NOT NULL DEFAULT 0)`;

interface Migration {
  name: string;
  checksum: string;
}

function readMigrations(): (Migration & { sql: string })[] {
  const dir = packageFile('prisma/migrations');
  const folders = readdirSync(dir, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return folders
    .map((folder) => folder.name)
    .toSorted()
    .map((name) => {
      const sql = readFileSync(join(dir, name, 'migration.sql'), 'utf8').replaceAll('\r\n', '\n');
      return { name, sql, checksum: createHash('sha256').update(sql).digest('hex') };
    });
}

function refuseUnknown(applied: Migration[], known: Migration[]): void {
  for (const { name, checksum } of applied) {
    const ours = known.find((migration) => migration.name === name);
    if (!ours)
      throw new InputError(
        `the database was written by a newer release of Forewarn (migration ${name}). ` +
          'Upgrade Forewarn, or use another database or data folder.',
      );
    if (ours.checksum !== checksum)
      throw new InputError(
        `migration ${name} differs from the one this database was built with. ` +
          'Reinstall the release that built it, or use another database or data folder.',
      );
  }
}

/** Postgres passes over a schema that it cannot use, and would put the tables in the next. */
async function requireSchema(client: pg.Client, schema: string | undefined): Promise<void> {
  const { rows } = await client.query<{ name: string }>('SELECT current_schema() AS name');
  if (schema && rows[0]!.name !== schema)
    throw new InputError(
      `search_path begins with the schema "${schema}", which is missing or closed to this user. ` +
        'Create it, or change the options in DATABASE_URL or PGOPTIONS.',
    );
}

/**
 * Brings the database up to date, or up to the first `count` migrations, in one transaction. Safe to
 * call from several processes.
 */
export async function migrate(url: string, count: number = Infinity): Promise<void> {
  const migrations = readMigrations();
  const config = connectionConfig(url);
  const client = new pg.Client({ ...config, connectionTimeoutMillis: 10_000 });
  await client.connect().catch((error: NodeJS.ErrnoException) => {
    throw new InputError(
      `cannot connect to Postgres at ${client.host}:${client.port} ` +
        `(${error.message || error.code}). Check DATABASE_URL.`,
    );
  });
  try {
    await requireSchema(client, namedSchema(config));
    await client.query('BEGIN');
    // Neither a migration nor the wait for another process's is bound by the user's limits on queries.
    await client.query('SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0');
    await client.query('SELECT pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
    await client.query(CREATE_LEDGER);
    const { rows: applied } = await client.query<Migration>(
      'SELECT migration_name AS name, checksum FROM _prisma_migrations WHERE finished_at IS NOT NULL',
    );
    refuseUnknown(applied, migrations);
    for (const { name, sql, checksum } of migrations.slice(0, count)) {
      if (applied.some((migration) => migration.name === name)) continue;
      await client.query(sql);
      await client.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, clock_timestamp(), 1)`,
        [randomUUID(), checksum, name],
      );
    }
    await client.query('COMMIT');
  } finally {
    await client.end();
  }
}

/** A random id that a database gets with its first migration, and keeps. */
export async function installId(db: Queries): Promise<string> {
  const [first] = await db.$queryRaw<[{ id: string }]>`
    SELECT id FROM _prisma_migrations ORDER BY migration_name LIMIT 1`;
  return first.id;
}

/** Of the migrations that built its tables, in order. */
export const MIGRATION_CHECKSUMS_SQL =
  'SELECT checksum FROM _prisma_migrations ORDER BY migration_name';
