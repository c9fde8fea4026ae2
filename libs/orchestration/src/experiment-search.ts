import {
  figurePath,
  isLowerBetter,
  type ExperimentQuery,
  type FigureName,
  type Page,
} from '@forewarn/contracts';
import { Prisma, type Queries } from '@forewarn/store';

const figureOf = (name: FigureName): Prisma.Sql =>
  Prisma.sql`(metrics #>> ${['validation', ...figurePath(name)]}::text[])::float8`;

function conditionsOf({ status, sweep, tags, where = [] }: ExperimentQuery): Prisma.Sql[] {
  const ofSweep =
    sweep === 'none' ? Prisma.sql`"sweepId" IS NULL` : Prisma.sql`"sweepId" = ${sweep}::uuid`;
  return [
    ...(status ? [Prisma.sql`status = ${status}::"ExperimentStatus"`] : []),
    ...(sweep ? [ofSweep] : []),
    ...(tags ? [Prisma.sql`tags @> ${tags}::text[]`] : []),
    // The query's schema admits only five signs.
    ...where.map(
      ({ figure, sign, value }) =>
        Prisma.sql`${figureOf(figure)} ${Prisma.raw(sign)} ${value}::float8`,
    ),
  ];
}

/**
 * A page of the `seq` numbers of the experiments that match. Its cursor is the last of them, or in the
 * order of a figure, where experiments keep changing places, the count of rows before it.
 */
export async function searchExperiments(
  db: Queries,
  query: ExperimentQuery,
): Promise<Page<number>> {
  const { sort, limit, cursor } = query;
  const isRising = query.order ? query.order === 'asc' : sort !== undefined && isLowerBetter(sort);
  const direction = isRising ? Prisma.sql`ASC` : Prisma.sql`DESC`;
  const conditions = [Prisma.sql`true`, ...conditionsOf(query)];
  if (cursor && !sort)
    conditions.push(isRising ? Prisma.sql`seq > ${cursor}` : Prisma.sql`seq < ${cursor}`);
  const order = sort
    ? Prisma.sql`${figureOf(sort)} ${direction} NULLS LAST, seq DESC`
    : Prisma.sql`seq ${direction}`;
  const skipped = sort ? (cursor ?? 0) : 0;
  const rows = await db.$queryRaw<{ seq: number }[]>`
    SELECT seq FROM "Experiment" WHERE ${Prisma.join(conditions, ' AND ')}
    ORDER BY ${order} LIMIT ${limit + 1} OFFSET ${skipped}`;
  const items = rows.slice(0, limit).map(({ seq }) => seq);
  return {
    items,
    next: rows.length > limit ? String(sort ? skipped + limit : items.at(-1)) : null,
  };
}
