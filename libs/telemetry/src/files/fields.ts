// Finding what a table's columns are, under the many names that exporters give them.
import { InputError } from '@forewarn/contracts';
import { BadRecord } from '../bad-record.ts';
import { lookUp, type Mapping } from '../mapping.ts';
import { spell } from '../meaning/metric-names.ts';
import { isAmbiguous, quantityReader, type NumberReader } from '../numbers.ts';
import { placedBy, RESOURCE_LABELS } from '../places/place.ts';
import { serviceOfPod } from '../pod-names.ts';
import { isRate } from '../quantities.ts';
import type { MetricSource } from '../records.ts';
import { fieldKey, isPodField, SERVICE_FIELDS } from '../service-names.ts';
import { dayComesFirst, hasYearLast, isLocalTime, timeReader } from '../times.ts';
import { localClock } from './local-clock.ts';
import { MAX_MAGNITUDE, type Table } from './table.ts';

export const TIME_FIELDS = [
  'time',
  'timestamp',
  'timeunixnano',
  'datetime',
  'ts',
  'timeutc',
  'timestamputc',
  'timestampms',
  'date',
];

const MAX_SAMPLE_CELLS = 5000;
const MAX_NAME_CHARACTERS = 64;

/** Reads one field of a row. */
export type FieldReader<T> = (cells: string[], row: number) => T;

/** The columns that could be a field, best first: the one that dataset.yaml states, then the usual names. */
export function findColumns(header: string[], wanted: string[], stated?: string): number[] {
  if (stated && header.includes(stated)) return [header.indexOf(stated)];
  // Rows of data are tried as headers too, and are told at a glance.
  const names = header.map((name) =>
    name.length > MAX_NAME_CHARACTERS || /^\d/.test(name) ? '' : name,
  );
  const whole = names.map(fieldKey);
  // A JSON record's `resource.service.name` or `labels.pod`.
  const nested = names.map((name) => fieldKey(/\.(.+)/.exec(name)?.[1] ?? ''));
  return [whole, nested].flatMap((keys) =>
    wanted.map((n) => keys.indexOf(n)).filter((i) => i >= 0),
  );
}

export const findColumn = (header: string[], names: string[], stated?: string): number =>
  findColumns(header, names, stated)[0] ?? -1;

/** Empty where the table has no such column. */
export const textField = (column: number): ((cells: string[]) => string) =>
  column < 0 ? () => '' : (cells) => cells[column]?.trim() ?? '';

/** The first of the columns that a row fills: JSON records from different loggers differ. */
export function firstFilled(columns: number[]): (cells: string[]) => string {
  return (cells) => {
    for (const column of columns) {
      const text = cells[column]?.trim();
      if (text) return text;
    }
    return '';
  };
}

export function serviceField({ header }: Table, stated?: string): (cells: string[]) => string {
  const columns = findColumns(header, SERVICE_FIELDS, stated);
  const pods = columns.map((column) => isPodField(header[column]!));
  return (cells) => {
    for (let i = 0; i < columns.length; i++) {
      const name = cells[columns[i]!]?.trim();
      if (name) return pods[i] ? serviceOfPod(name) : name;
    }
    return '';
  };
}

/** The same with its place, for a table of log lines or spans. */
export function placedServiceField(table: Table, stated?: string): (cells: string[]) => string {
  const serviceOf = serviceField(table, stated);
  const keys = Object.values(RESOURCE_LABELS).flat().map(fieldKey);
  const columns = new Map(keys.map((key) => [key, findColumn(table.header, [key])]));
  if ([...columns.values()].every((column) => column < 0)) return serviceOf;
  return (cells) => placedBy(serviceOf(cells), RESOURCE_LABELS, (key) => cells[columns.get(key)!]);
}

export const isCpu = (metric: string): boolean => /(^|[^a-z])cpu/i.test(metric);

/** Kubernetes writes a quarter of a core as `250m` or `250000000n`. */
export function coresIn(cell: string): number | undefined {
  const [, amount, prefix] = /^(\d+(?:\.\d+)?)([mun])$/.exec(cell.trim()) ?? [];
  return prefix ? Number(amount) / 1000 ** ('mun'.indexOf(prefix) + 1) : undefined;
}

/** The way of spelling numbers that `columns` share. */
function spellingOf({ header, sample }: Table, columns: number[]): NumberReader {
  // A Unix time such as 1.737.806.400 settles what 54.732 beside it means.
  const telling = [...columns, ...findColumns(header, [...TIME_FIELDS, 'starttime', 'start'])];
  return quantityReader(
    sample
      .slice(0, Math.ceil(MAX_SAMPLE_CELLS / columns.length))
      .flatMap((cells) => telling.map((column) => cells[column]?.trim() ?? '')),
  );
}

export interface NumberCells {
  numberAt(cells: string[], row: number, column: number, holdsCpu?: boolean): number;
  /** Whether a point is the decimal mark, so that the table may read plain numbers itself. */
  arePlain: boolean;
}

/** Reads the numbers in any of `columns`. */
export function numberCells(table: Table, columns: number[]): NumberCells {
  const { file, header } = table;
  const read = spellingOf(table, columns);
  const numberAt: NumberCells['numberAt'] = (cells, row, column, holdsCpu) => {
    const cell = cells[column] ?? '';
    const value = read(cell) ?? (holdsCpu ? coresIn(cell) : undefined);
    if (value !== undefined && !(Math.abs(value) > MAX_MAGNITUDE)) return value;
    const error = new BadRecord(
      `${file}, row ${row}, column "${header[column]}"`,
      `cannot read "${cell.trim().slice(0, 40)}" as a number. Write it like 1234.5, or leave it empty.`,
    );
    // Leaving these out would lose just the largest values.
    throw isAmbiguous(cell) ? new InputError(error.message) : error;
  };
  return { numberAt, arePlain: read('0.5') === 0.5 };
}

const ERRORS = /^((http-)?5xx(-errors?)?|errors?)(-(rate|total|percent|percentage|pct|\(?%\)?))?$/;

/** The source, corrected by the units in its first cells, which know better than its name does. */
export function withUnitOfCells<Source extends MetricSource>(
  source: Source,
  cells: string[],
  mapping: Mapping,
): Source {
  // Most cells end in a digit, and so have no unit.
  const worded = cells.map((cell) => cell.trim()).filter((cell) => /\D$/.test(cell));
  if (worded.length === 0) return source;
  const { metric } = source;
  const isErrorRatio =
    ERRORS.test(spell(metric)) &&
    !lookUp(mapping.metrics, metric) &&
    worded.some((c) => c.endsWith('%'));
  return {
    ...source,
    ...(isErrorRatio && { metric: 'error-ratio' }),
    ...(worded.some(isRate) && { type: 'gauge' }),
    // A cell such as `250 ms` is converted as it is read, and must not be converted again.
    ...(worded.some((cell) => /\d\s?[a-zµμ]+$/i.test(cell)) && { unit: 's' }),
  };
}

export const hasLocalTimes = ({ sample }: Table): boolean => sample[0]?.some(isLocalTime) ?? false;

/** Reads the first of `columns` that holds whole times: RCAEval's `time` is only hh:mm. */
export async function timeField(table: Table, columns: number[]): Promise<FieldReader<number>> {
  const { file, header, sample } = table;
  const locate = (row: number): string => `${file}, row ${row}`;
  const hasDate = header.includes('date');
  const dateOf = textField(header.indexOf('date'));
  const readers = columns.map((column) => (cells: string[]): string => {
    const text = cells[column] ?? '';
    // A date in a column of its own belongs to the time of day beside it.
    return hasDate && /^\s*\d\d?:/.test(text) ? `${dateOf(cells)} ${text.trim()}` : text;
  });
  function isWhole(textOf: (cells: string[]) => string): boolean {
    const texts = sample.map(textOf);
    const read = timeReader(texts, locate);
    // The first may be the one bad row.
    return texts
      .filter((text) => text.trim())
      .slice(0, 3)
      .some((text) => {
        try {
          return !Number.isNaN(read(text, 0));
        } catch {
          return false;
        }
      });
  }
  const textOf = readers.find(isWhole) ?? readers[0]!;

  const examples = sample.map(textOf);
  if (examples.some(hasYearLast) && dayComesFirst(examples) === undefined) {
    let telling = '';
    await table.forEachRow((cells) => {
      const text = textOf(cells);
      if (!telling && hasYearLast(text) && dayComesFirst([text]) !== undefined) telling = text;
    });
    examples.push(telling);
  }
  const read = timeReader(examples, locate);
  if (!examples.some(isLocalTime)) return (cells, row) => read(textOf(cells), row);
  const onLocalClock = localClock(table.repeatedHourSeconds);
  return (cells, row) => onLocalClock(read(textOf(cells), row));
}
