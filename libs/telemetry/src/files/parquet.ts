import { buffer } from 'node:stream/consumers';
import { InputError } from '@forewarn/contracts';
import {
  asyncBufferFromFile,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type AsyncBuffer,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { bytesOf, isGzipped } from './bytes.ts';
import { columnName, requireHeader, SAMPLE_ROWS, type HeaderRule, type Table } from './table.ts';

const MAX_GROUP_VALUES = 50_000_000;
const MAX_GROUP_BYTES = 1 << 30;

const cellText = (value: unknown): string =>
  value instanceof Date ? (value.toJSON() ?? '') : String(value ?? '');

/** A Date would drop the microseconds, which are all the length that a quick span has. */
const unixSeconds =
  (perSecond: number) =>
  (ticks: bigint): number | null =>
    ticks < 0n ? null : Number(ticks) / perSecond;
const parsers = {
  timestampFromMicroseconds: unixSeconds(1e6),
  timestampFromNanoseconds: unixSeconds(1e9),
};

/** Parquet is read from its end, so a gzipped file has to be held whole. */
async function open(path: string): Promise<AsyncBuffer> {
  if (!isGzipped(path)) return asyncBufferFromFile(path);
  return new Uint8Array(await buffer(bytesOf(path))).buffer;
}

/** Opens a Parquet file as a table, one row group in memory at a time. */
export async function openParquet(path: string, rule: HeaderRule): Promise<Table> {
  async function guarded<T>(read: () => T | Promise<T>): Promise<T> {
    try {
      return await read();
    } catch (error) {
      throw new InputError(`${path} is not a readable Parquet file: ${(error as Error).message}.`);
    }
  }
  const file = await open(path);
  const metadata = await guarded(() => parquetMetadataAsync(file));
  const header = await guarded(() =>
    parquetSchema(metadata).children.map((child) => columnName(child.element.name)),
  );
  requireHeader(path, header, rule);
  for (const { num_rows: rows, total_byte_size: bytes } of metadata.row_groups)
    if (Number(rows) * header.length > MAX_GROUP_VALUES || bytes > MAX_GROUP_BYTES)
      throw new InputError(
        `${path} has a row group of more than ${MAX_GROUP_VALUES} values or 1 GB. Write it with smaller row groups.`,
      );

  async function rowsBetween(rowStart: number, rowEnd: number): Promise<unknown[][]> {
    let rows: unknown[][] = [];
    const onComplete = (read: unknown[][]): void => void (rows = read);
    await guarded(() =>
      parquetRead({ file, metadata, compressors, parsers, rowStart, rowEnd, onComplete }),
    );
    return rows;
  }
  const early = await rowsBetween(0, Math.min(SAMPLE_ROWS, Number(metadata.num_rows)));
  return {
    file: path,
    header,
    sample: early.map((cells) => cells.map(cellText)),
    async forEachRow(visit) {
      let rowStart = 0;
      for (const group of metadata.row_groups) {
        const rows = await rowsBetween(rowStart, rowStart + Number(group.num_rows));
        rows.forEach((cells, i) => visit(cells.map(cellText), rowStart + i + 1));
        rowStart += Number(group.num_rows);
      }
    },
  };
}
