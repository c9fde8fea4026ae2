// The embedded database runs one transaction at a time, so a snapshot cannot be a long transaction.
// While one is read, triggers log what each place in a table held before it was first written to.
import { escapeIdentifier } from 'pg';
import type { Queries } from '../database.ts';

/** Each log has a schema of its own. Dropping that drops its triggers too. */
export const CHANGE_LOG_PREFIX = 'forewarn_snapshot_';

/** Drops the logs that a killed server left. */
export const DROP_CHANGE_LOGS: string = `DO $$ DECLARE schema text; BEGIN
  FOR schema IN SELECT nspname FROM pg_namespace WHERE starts_with(nspname, '${CHANGE_LOG_PREFIX}')
  LOOP EXECUTE format('DROP SCHEMA %I CASCADE', schema); END LOOP;
END $$`;

/** Returns the log's table. Its `before` is the row as JSON, or null for a place that was empty. */
export async function startChangeLog(
  tx: Queries,
  schema: string,
  tables: string[],
): Promise<string> {
  const log = `${schema}.changes`;
  for (const statement of [
    `CREATE SCHEMA ${schema}`,
    `CREATE UNLOGGED TABLE ${log} (name text, place tid, before text STORAGE EXTERNAL, PRIMARY KEY (name, place))`,
    `CREATE FUNCTION ${schema}.log_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF TG_OP <> 'INSERT' AND NOT EXISTS (SELECT FROM ${log} WHERE name = TG_TABLE_NAME::text COLLATE "default" AND place = OLD.ctid) THEN
        INSERT INTO ${log} VALUES (TG_TABLE_NAME, OLD.ctid, row_to_json(OLD)::text);
      END IF;
      IF TG_OP <> 'DELETE' THEN
        INSERT INTO ${log} VALUES (TG_TABLE_NAME, NEW.ctid, NULL) ON CONFLICT DO NOTHING;
      END IF;
      RETURN NULL;
    END $$ SET enable_seqscan = off`,
    ...tables.map(
      (
        table,
      ) => `CREATE TRIGGER ${schema} AFTER INSERT OR UPDATE OR DELETE ON ${escapeIdentifier(table)}
        FOR EACH ROW EXECUTE FUNCTION ${schema}.log_change()`,
    ),
  ])
    await tx.$executeRawUnsafe(statement);
  return log;
}
