import { levelOf } from '../aggregate/log-message.ts';
import type { Mapping } from '../mapping.ts';
import type { LogLine } from '../records.ts';
import { SERVICE_FIELDS } from '../service-names.ts';
import {
  findColumns,
  firstFilled,
  placedServiceField,
  TIME_FIELDS,
  timeField,
  type FieldReader,
} from './fields.ts';
import { lacking, type HeaderRule, type Table } from './table.ts';

/** Beside an exact `timestamp`, a log's `time` is often only for people. */
const TIMES = ['timeunixnano', 'tsns', 'timestamp', ...TIME_FIELDS];
const MESSAGES = ['message', 'msg', 'log', 'body', 'line', 'text', 'content'];
const LEVELS = [
  'levelname',
  'level',
  'severity',
  'severitytext',
  'loglevel',
  'lvl',
  'detectedlevel',
];

/** Serilog's and MongoDB's names are too short to be looked for in any other spelling. */
const exactly = (header: string[], ...names: string[]): number[] =>
  names.map((name) => header.indexOf(name)).filter((column) => column >= 0);
const timeColumns = (header: string[], stated?: string): number[] => [
  ...findColumns(header, TIMES, stated),
  ...exactly(header, '@t', 't.$date'),
];
const messageColumns = (header: string[], stated?: string): number[] => [
  ...findColumns(header, MESSAGES, stated),
  ...exactly(header, '@mt', '@m'),
];
const levelColumns = (header: string[], stated?: string): number[] => [
  ...findColumns(header, LEVELS, stated),
  ...exactly(header, header.includes('t.$date') ? 's' : '@l'),
];

export const logHeader = (
  { columns: { logs: stated } }: Mapping,
  isServiceKnown: boolean,
): HeaderRule => ({
  lacks: (names) =>
    lacking({
      time: timeColumns(names, stated.time).length > 0,
      service: isServiceKnown || findColumns(names, SERVICE_FIELDS, stated.service).length > 0,
      message: messageColumns(names, stated.message).length > 0,
    }),
  advice:
    'Name it so, or map it under columns.logs in dataset.yaml. If the file holds counts of lines, name it log-counts',
});

export async function logRows(table: Table, mapping: Mapping): Promise<FieldReader<LogLine>> {
  const { header } = table;
  const stated = mapping.columns.logs;
  const timeOf = await timeField(table, timeColumns(header, stated.time));
  const serviceOf = placedServiceField(table, stated.service);
  const messageOf = firstFilled(messageColumns(header, stated.message));
  const levelText = firstFilled(levelColumns(header, stated.level));
  return (cells, row) => ({
    service: serviceOf(cells),
    timeSeconds: timeOf(cells, row),
    level: levelOf(levelText(cells)),
    message: messageOf(cells),
  });
}
