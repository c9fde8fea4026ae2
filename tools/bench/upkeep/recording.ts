// Writes a monitor's recording straight into the database, since sending a week would take hours.
import { join } from 'node:path';
import { packStep } from '@forewarn/live';
import type { Deployment } from '@forewarn/servers/deployment.ts';
import { startEmbeddedDatabase } from '@forewarn/store';
import { range } from 'd3-array';
import { randomLcg } from 'd3-random';
import pg from 'pg';

export const STEP_SECONDS = 5;
const KINDS =
  'cpu mem diskio socket throttling workload error latency-50 latency-90 latency-99'.split(' ');
/** Steps repeat after this many. Upkeep never unpacks one, and each row is stored on its own. */
const DISTINCT_STEPS = 50;
const STEPS_PER_INSERT = 1000;

export interface Recording {
  monitors: string[];
  hours: number;
  services: number;
  endMs: number;
}

/** The deployment's server must be stopped. */
async function withDatabase<T>(
  { outside, dataDir }: Deployment,
  use: (db: pg.Client) => Promise<T>,
): Promise<T> {
  const embedded = outside ? undefined : await startEmbeddedDatabase(join(dataDir, 'database'));
  const db = new pg.Client(outside?.DATABASE_URL ?? embedded!.url);
  await db.connect();
  try {
    return await use(db);
  } finally {
    await db.end();
    await embedded?.close();
  }
}

/** Gives each monitor a step and a score every 5 s, with random values. */
export function addRecording(
  site: Deployment,
  { monitors, hours, services, endMs }: Recording,
): Promise<void> {
  const random = randomLcg(0.5);
  const names = range(services).map((i) => `service-${i}`);
  const steps = range(DISTINCT_STEPS).map(() =>
    packStep({
      timeSeconds: 0,
      seconds: STEP_SECONDS,
      values: names.flatMap((name) =>
        KINDS.map((kind): [string, 'metrics', string, number] => [
          name,
          'metrics',
          kind,
          Number(random().toPrecision(12)),
        ]),
      ),
      sampleSeconds: STEP_SECONDS,
      templates: [],
      calls: [],
    }),
  );
  const prediction = {
    time: new Date(endMs).toISOString(),
    state: 'ok',
    risk: 0.01,
    ranking: names.slice(0, 10).map((service) => ({ service, score: random() })),
  };
  const count = Math.round((hours * 3600) / STEP_SECONDS);
  const times = `generate_series($2::int, $3) i, to_timestamp(${Math.floor(endMs / 1000)} - ${STEP_SECONDS} * (${count} - i)) at`;
  return withDatabase(site, async (db) => {
    for (let first = 1; first <= count; first += STEPS_PER_INSERT)
      for (const monitor of monitors) {
        const which = [monitor, first, Math.min(count, first + STEPS_PER_INSERT - 1)];
        await db.query(
          `INSERT INTO "RecordedStep" ("monitorName", time, seconds, "hasValues", content, "createdAt")
           SELECT $1, at, ${STEP_SECONDS}, true, ($4::bytea[])[1 + i % ${DISTINCT_STEPS}], at FROM ${times}`,
          [...which, steps],
        );
        await db.query(
          `INSERT INTO "Score" ("monitorName", role, time, "modelName", version, state, risk, prediction, "closedAt", "scoredAt")
           SELECT $1, 'production', at, 'model', 1, 'ok', 0.01, $4, at, at FROM ${times}`,
          [...which, prediction],
        );
      }
    await db.query('VACUUM ANALYZE');
  });
}

export interface Tally {
  steps: number;
  scores: number;
  bytes: number;
  /** Of every column of every row. */
  checksum: string;
}

export function tally(site: Deployment, monitors: string[]): Promise<Tally> {
  return withDatabase(site, async (db) => {
    const { rows } = await db.query<Tally>(
      `SELECT steps, scores, bytes, concat(step.hash, '/', score.hash) AS checksum
       FROM (SELECT count(*)::int AS steps, coalesce(sum(octet_length(content)), 0)::float8 AS bytes,
               sum(hash_record_extended(t, 0)) AS hash FROM "RecordedStep" t WHERE "monitorName" = ANY($1)) step,
            (SELECT count(*)::int AS scores, sum(hashtextextended(t::text, 0)) AS hash
             FROM "Score" t WHERE "monitorName" = ANY($1)) score`,
      [monitors],
    );
    return rows[0]!;
  });
}
