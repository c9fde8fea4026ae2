import type { Maintenance } from '@forewarn/contracts';
import { starterVersion } from '@forewarn/registry';
import type { Queries } from '@forewarn/store';
import type { Retirement } from '../health/services.ts';
import { storedSettings, type StoredSettings } from '../monitors.ts';
import { dateOf } from '../steps.ts';
import { LeaseLostError, type Lease } from './lease.ts';
import type { Version } from './model-run.ts';
import type { WaitingRelease } from './release-intake.ts';

/** What a monitor is to do at this moment. */
export interface Assignment {
  settings: StoredSettings;
  createdAt: Date;
  retirements: Retirement[];
  releases: WaitingRelease[];
  /** The windows that are under way. */
  maintenance: Pick<Maintenance, 'services'>[];
  acceptances: { seq: number; services: string[] }[];
  /** The starter, unless its model has a version in production. */
  production: Version;
  shadow: Version | null;
}

/** One query, since it is asked several times a second. */
export async function readAssignment(
  db: Queries,
  { monitor, id }: Lease,
  nowSeconds: number,
): Promise<Assignment> {
  const now = dateOf(nowSeconds);
  const [assignment] = await db.$queryRaw<Assignment[]>`
    WITH version AS NOT MATERIALIZED (
      SELECT "modelName" AS model, version, artifact FROM "ModelVersion")
    SELECT m.settings, m."createdAt", m.retirements,
      (SELECT coalesce(json_agg(release ORDER BY seq), '[]') FROM (
        SELECT seq, service, extract(epoch FROM time) AS "timeSeconds" FROM "Release"
        WHERE "monitorName" = m.name AND "stepTime" IS NULL) release) AS releases,
      (SELECT coalesce(json_agg(json_build_object('seq', seq, 'services', services)), '[]')
        FROM "Acceptance" WHERE "monitorName" = m.name AND "stepTime" IS NULL) AS acceptances,
      (SELECT coalesce(json_agg(json_build_object('services', services)), '[]') FROM "Maintenance"
        WHERE "monitorName" = m.name AND "from" <= ${now} AND "to" > ${now}) AS maintenance,
      row_to_json(production) AS production, row_to_json(shadow) AS shadow
    FROM "Monitor" m
    LEFT JOIN "Model" ON "Model".name = m."modelName"
    LEFT JOIN version production ON production.model = m."modelName"
      AND production.version = "productionStack"[cardinality("productionStack")]
    LEFT JOIN version shadow ON shadow.model = m."modelName" AND shadow.version = m."shadowVersion"
    WHERE m.name = ${monitor} AND m.lease = ${id}::uuid`;
  if (!assignment) throw new LeaseLostError();
  const { model, version, artifact } = assignment.production ?? (await starterVersion());
  const production = { model, version, artifact };
  return { ...assignment, settings: storedSettings(assignment.settings), production };
}
