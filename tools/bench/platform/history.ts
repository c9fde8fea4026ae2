// Fills a database with sweeps, by copying the rows of one real trial.
import { join } from 'node:path';
import { startEmbeddedDatabase } from '@forewarn/store';
import pg from 'pg';
import type { Deployment } from '@forewarn/servers/deployment.ts';

export const SWEEPS = 30;
export const TRIALS = 1000;

/** Copies rows of `table`, as `t`, with some columns replaced. */
async function copy(
  db: pg.Client,
  table: string,
  from: string,
  changes: Record<string, string>,
): Promise<void> {
  const { fields } = await db.query(`SELECT * FROM "${table}" LIMIT 0`);
  const columns = fields.map(({ name }) => name).filter((name) => name !== 'seq');
  await db.query(`INSERT INTO "${table}" (${columns.map((name) => `"${name}"`).join()})
    SELECT ${columns.map((name) => changes[name] ?? `t."${name}"`).join()} FROM "${table}" t ${from}`);
}

/** A hash, with the version and variant digits of a UUID. */
const uuidOf = (text: string): string =>
  `overlay(overlay(md5(${text}) PLACING '4' FROM 13) PLACING '8' FROM 17)::uuid`;
const sweepId = uuidOf(`'sweep' || s`);
const experimentId = uuidOf(`s || '/' || n`);
const jobId = (id: string): string => `encode(sha256((${id} || s || '/' || n)::bytea), 'hex')`;
const EACH_SWEEP = `CROSS JOIN generate_series(1, ${SWEEPS}) s`;
const EACH_TRIAL = `${EACH_SWEEP} CROSS JOIN generate_series(1, ${TRIALS}) n`;
const IS_OWN = `stage IN ('train', 'evaluate')`;

/** The deployment must be stopped, and hold one finished sweep of one trial. */
export async function addHistory({ outside, dataDir }: Deployment): Promise<void> {
  const embedded = outside ? undefined : await startEmbeddedDatabase(join(dataDir, 'database'));
  const db = new pg.Client(outside?.DATABASE_URL ?? embedded!.url);
  await db.connect();
  try {
    await copy(db, 'Sweep', EACH_SWEEP, { id: sweepId });
    await copy(db, 'Trial', EACH_TRIAL, { sweepId, number: 'n', mean: 'random()' });
    await copy(db, 'Experiment', `${EACH_TRIAL} ORDER BY s, n`, {
      id: experimentId,
      sweepId,
      trialNumber: 'n',
    });
    await copy(db, 'Job', `${EACH_TRIAL} WHERE ${IS_OWN}`, { id: jobId('t.id') });
    await copy(db, 'Claim', `JOIN "Job" j ON j.id = t."jobId" ${EACH_TRIAL}`, {
      experimentId,
      jobId: `CASE WHEN ${IS_OWN} THEN ${jobId('j.id')} ELSE j.id END`,
    });
    await copy(db, 'LogEntry', `JOIN "Job" j ON j.id = t."jobId" ${EACH_TRIAL} WHERE ${IS_OWN}`, {
      jobId: jobId('j.id'),
    });
    // What the periodic upkeep of either database would have done as the rows came in.
    await db.query('VACUUM ANALYZE');
  } finally {
    await db.end();
    await embedded?.close();
  }
}
