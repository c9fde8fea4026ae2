import type { Page, PageQuery, Prediction, Score, ScoreQuery } from '@forewarn/contracts';
import { findPage, type Queries, type Row } from '@forewarn/store';
import { findMonitor } from './monitors.ts';

const toScore = (row: Row.Score): Score => ({
  ...(row.prediction as Prediction),
  model: row.modelName,
  version: row.version,
  closedAt: row.closedAt.toISOString(),
  scoredAt: row.scoredAt.toISOString(),
});

export async function latestScore(db: Queries, monitorName: string): Promise<Score | null> {
  const row = await db.score.findFirst({
    where: { monitorName, role: 'production' },
    orderBy: { time: 'desc' },
  });
  return row && toScore(row);
}

export async function listScores(
  db: Queries,
  monitorName: string,
  query: ScoreQuery & PageQuery,
): Promise<Page<Score>> {
  if ((await findMonitor(db, monitorName)).clearingSince) return { items: [], next: null };
  const { role = 'production', everySeconds, cursor, limit } = query;
  const [from, to] = [new Date(query.from ?? 0), new Date(query.to ?? '9999-01-01')];
  const worst =
    everySeconds &&
    (await db.$queryRaw<{ seq: number }[]>`
      SELECT seq FROM (
        SELECT DISTINCT ON (period) seq, floor(extract(epoch FROM time) / ${everySeconds}::int) AS period
        FROM "Score"
        WHERE "monitorName" = ${monitorName} AND role = ${role}::"ScoreRole" AND time BETWEEN ${from} AND ${to}
        ORDER BY period, array_position('{critical,warning,unknown,ok}'::text[], state), risk DESC NULLS LAST, seq
      ) worst WHERE seq < ${cursor ?? 2 ** 31 - 1} ORDER BY seq DESC LIMIT ${limit + 1}`);
  const chosen = worst ? { seq: { in: worst.map(({ seq }) => seq) } } : {};
  const where = { monitorName, role, time: { gte: from, lte: to }, ...chosen };
  return findPage(
    'seq',
    query,
    (page) => db.score.findMany({ ...page, where: { ...page.where, ...where } }),
    toScore,
  );
}
