// The table of closed steps: all that is kept of a monitor's telemetry.
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Queries } from '@forewarn/store';
import { RELEASE_KIND, type RecordedStep } from '@forewarn/telemetry';

const PAGE = 100;
/** A longer gap in the telemetry ends a period. */
const MAX_GAP_SECONDS = 300;

export const dateOf = (seconds: number): Date => new Date(seconds * 1000);
export const secondsOf = (date: Date): number => date.getTime() / 1000;

/** Gzip files can be joined end to end, so a case's file is its steps as they are stored. */
export const packStep = (step: RecordedStep): Uint8Array<ArrayBuffer> =>
  gzipSync(`${JSON.stringify(step)}\n`, { level: 3 });

export const unpackStep = (content: Uint8Array): RecordedStep =>
  JSON.parse(gunzipSync(content).toString());

/** A release may have been reported from outside, and is no sign that telemetry came. */
export const hasValues = ({ values }: RecordedStep): boolean =>
  values.some(([, , kind]) => kind !== RELEASE_KIND);

export async function storeSteps(
  tx: Queries,
  monitorName: string,
  steps: RecordedStep[],
): Promise<void> {
  const data = steps.map((step) => ({
    monitorName,
    time: dateOf(step.timeSeconds),
    seconds: step.seconds,
    hasValues: hasValues(step),
    content: packStep(step),
  }));
  if (data.length > 0) await tx.recordedStep.createMany({ data });
}

export async function replaceSteps(
  tx: Queries,
  monitorName: string,
  steps: RecordedStep[],
): Promise<void> {
  const times = steps.map((step) => dateOf(step.timeSeconds));
  await tx.recordedStep.deleteMany({ where: { monitorName, time: { in: times } } });
  await storeSteps(tx, monitorName, steps);
}

/** The packed steps that end after `fromSeconds`, and by `toSeconds`, in order. */
export async function* readSteps(
  db: Queries,
  monitor: string,
  fromSeconds: number,
  toSeconds: number,
): AsyncIterable<Uint8Array> {
  for (let after = dateOf(Math.max(0, fromSeconds)); ;) {
    const rows = await db.$queryRaw<{ time: Date; content: Uint8Array }[]>`
      SELECT time, content FROM "RecordedStep"
      WHERE "monitorName" = ${monitor} AND time > ${after} AND time <= ${dateOf(toSeconds)}
      ORDER BY time LIMIT ${PAGE}`;
    for (const { content } of rows) yield content;
    if (rows.length < PAGE) return;
    after = rows.at(-1)!.time;
  }
}

/** Up to `count` steps that end by a time, in order. With none recorded, an empty one. */
export async function latestSteps(
  db: Queries,
  monitorName: string,
  toSeconds: number,
  count: number,
): Promise<RecordedStep[]> {
  const timeSeconds = Math.max(0, toSeconds);
  const rows = await db.recordedStep.findMany({
    where: { monitorName, time: { lte: dateOf(timeSeconds) } },
    orderBy: { time: 'desc' },
    take: count,
  });
  if (rows.length > 0) return rows.map(({ content }) => unpackStep(content)).toReversed();
  return [{ timeSeconds, seconds: 1, sampleSeconds: 0, values: [], templates: [], calls: [] }];
}

/** For each multiple of `everySeconds` between two times, the last packed step since the one before. */
export async function* sampleSteps(
  db: Queries,
  monitor: string,
  fromSeconds: number,
  toSeconds: number,
  everySeconds: number,
): AsyncIterable<{ timeSeconds: number; content: Uint8Array }> {
  const last = Math.floor(toSeconds / everySeconds);
  for (let first = Math.ceil(fromSeconds / everySeconds); first <= last; first += PAGE)
    yield* await db.$queryRaw<{ timeSeconds: number; content: Uint8Array }[]>`
      SELECT at AS "timeSeconds", content
      FROM (SELECT n * ${everySeconds}::float8 AS at
        FROM generate_series(${first}::int, ${Math.min(last, first + PAGE - 1)}::int) n) sample,
      LATERAL (
        SELECT content FROM "RecordedStep" WHERE "monitorName" = ${monitor}
          AND time <= to_timestamp(at) AND time > to_timestamp(at - ${everySeconds}::float8)
        ORDER BY time DESC LIMIT 1) step
      ORDER BY at`;
}

/** The ends of its first and last steps, and the length of its longest. */
export interface RecordedPeriod {
  firstSeconds: number;
  lastSeconds: number;
  stepSeconds: number;
}

/** The unbroken periods in which steps have values, in order. */
export async function recordedPeriods(
  db: Queries,
  monitor: string,
  { from, to }: { from?: string; to?: string },
): Promise<RecordedPeriod[]> {
  return db.$queryRaw`
    WITH step AS (
      SELECT extract(epoch FROM time)::float8 AS at, seconds FROM "RecordedStep"
      WHERE "monitorName" = ${monitor} AND "hasValues"
        AND (SELECT "clearingSince" IS NULL FROM "Monitor" WHERE name = ${monitor})
        AND time BETWEEN ${new Date(from ?? 0)} AND ${new Date(to ?? '9999-01-01')}),
    marked AS (
      SELECT at, seconds, at - lag(at) OVER (ORDER BY at) > greatest(${MAX_GAP_SECONDS}::int, 3 * seconds) AS breaks FROM step),
    numbered AS (SELECT at, seconds, count(*) FILTER (WHERE breaks) OVER (ORDER BY at) AS period FROM marked)
    SELECT min(at) AS "firstSeconds", max(at) AS "lastSeconds", max(seconds) AS "stepSeconds"
    FROM numbered GROUP BY period ORDER BY 1`;
}
