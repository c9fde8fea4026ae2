import { InputError } from '@forewarn/contracts';
import type { Mapping } from '../mapping.ts';
import type { Span } from '../records.ts';
import { fieldKey, SERVICE_FIELDS } from '../service-names.ts';
import { SECONDS_PER_UNIT } from '../quantities.ts';
import { isInnerKind } from '../wire/jaeger.ts';
import {
  findColumn,
  findColumns,
  numberCells,
  placedServiceField,
  textField,
  TIME_FIELDS,
  timeField,
  type FieldReader,
} from './fields.ts';
import { lacking, type HeaderRule, type Table } from './table.ts';

const STARTS = ['starttimeunixnano', 'starttime', 'start', 'starttimemillis', ...TIME_FIELDS];
const ENDS = ['endtimeunixnano', 'endtime', 'end'];
const UNIT_SUFFIXES = {
  ms: ['ms', 'millis', 'milliseconds'],
  us: ['us', 'µs', 'micros', 'microseconds'],
  ns: ['ns', 'nano', 'nanos', 'nanoseconds'],
  s: ['s', 'sec', 'seconds'],
};
const DURATIONS = [...Object.values(UNIT_SUFFIXES).flat(), ''].map((unit) => `duration${unit}`);
const PARENTS = ['parentspanid', 'parentid', 'parent'];
const STATUSES = ['statuscode', 'status', 'error', 'httpstatuscode', 'httpstatus'];
const NO_PARENT = /^(root|0+|null|none|nan|-)$/i;

export const spanHeader = ({ columns: { traces: stated } }: Mapping): HeaderRule => ({
  lacks: (names) =>
    lacking({
      service: findColumn(names, SERVICE_FIELDS, stated.service) >= 0,
      start_time: findColumn(names, STARTS, stated.start) >= 0,
      'duration_ms (or end_time)':
        findColumn(names, DURATIONS, stated.duration) >= 0 ||
        findColumn(names, ENDS, stated.end) >= 0,
    }),
  advice: 'Name it so, or map it under columns.traces in dataset.yaml',
});

/** gRPC's and OpenTelemetry's codes fail from 2 (1 is "cancelled" and "ok"), and HTTP's from 500. */
function isFailure(status: string): boolean {
  const code = Number(status.replace(',', '.'));
  if (Number.isNaN(code))
    return /err|fail|true|unavailable|internal|deadline|exhausted/i.test(status);
  return code >= 500 || (code >= 2 && code < 100);
}

function secondsPerDuration({ file, header }: Table, column: number, mapping: Mapping): number {
  const suffix = fieldKey(header[column]!).replace(/^.*duration/, '');
  const named = Object.entries(UNIT_SUFFIXES).find(([, names]) => names.includes(suffix))?.[0];
  // Jaeger's columns, which RCAEval keeps, are in microseconds.
  const jaeger = findColumn(header, ['operationname']) >= 0 ? 'us' : undefined;
  const unit = (named as Mapping['durationUnit']) ?? mapping.durationUnit ?? jaeger;
  if (!unit)
    throw new InputError(
      `${file}: the unit of column "${header[column]}" is not known. Name it duration_ms, duration_us or duration_ns, or set durationUnit in dataset.yaml.`,
    );
  return SECONDS_PER_UNIT[unit];
}

async function durationField(
  table: Table,
  mapping: Mapping,
): Promise<(cells: string[], row: number, startSeconds: number) => number> {
  const stated = mapping.columns.traces;
  const ends = findColumns(table.header, ENDS, stated.end);
  const column = findColumn(table.header, DURATIONS, stated.duration);
  // An end time needs no unit, but may be too coarse, so it gives way to a duration that has one.
  const hasUnit = column >= 0 && (mapping.durationUnit || table.header[column] !== 'duration');
  if (ends.length > 0 && !hasUnit) {
    const endOf = await timeField(table, ends);
    return (cells, row, startSeconds) => endOf(cells, row) - startSeconds;
  }
  const { numberAt } = numberCells(table, [column]);
  const spelled = table.sample.some((cells) => /\d\s?[mnuµμ]?s$/.test(textField(column)(cells)));
  const factor = spelled ? 1 : secondsPerDuration(table, column, mapping);
  return (cells, row) => numberAt(cells, row, column) * factor;
}

export async function spanRows(
  table: Table,
  mapping: Mapping,
  note: (text: string) => void,
): Promise<FieldReader<Span>> {
  const { header } = table;
  const stated = mapping.columns.traces;
  function optional(
    names: string[],
    field: keyof typeof stated,
    loss?: string,
  ): FieldReader<string> {
    const column = findColumn(header, names, stated[field]);
    if (column < 0 && loss) note(`traces have no ${field} column, so ${loss}`);
    return textField(column);
  }
  const startOf = await timeField(table, findColumns(header, STARTS, stated.start));
  const durationOf = await durationField(table, mapping);
  const serviceOf = placedServiceField(table, stated.service);
  const traceOf = optional(['traceid', 'trace'], 'trace');
  const spanOf = optional(['spanid', 'span', 'id'], 'span', 'they show no calls');
  const parentOf = optional(PARENTS, 'parent', 'they show no calls');
  const statusOf = optional(STATUSES, 'status', 'they show no errors');
  const kindOf = optional(['spankind', 'kind'], 'kind');
  return (cells, row) => {
    const startSeconds = startOf(cells, row);
    const durationSeconds = durationOf(cells, row, startSeconds);
    const [parentId, status, kind] = [
      parentOf(cells, row),
      statusOf(cells, row),
      kindOf(cells, row),
    ];
    return {
      service: serviceOf(cells),
      traceId: traceOf(cells, row),
      spanId: spanOf(cells, row),
      parentId: NO_PARENT.test(parentId) ? '' : parentId,
      endSeconds: startSeconds + durationSeconds,
      durationSeconds,
      failed: status !== '' && status !== '0' && isFailure(status),
      inner: kind !== '' && isInnerKind(kind),
    };
  };
}
