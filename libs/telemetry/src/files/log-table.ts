import { levelOf } from '../aggregate/log-message.ts';
import type { Mapping } from '../mapping.ts';
import type { LogLine } from '../records.ts';
import { SERVICE_FIELDS } from '../service-names.ts';
import {
  findColumns,
  firstFilled,
  serviceField,
  TIME_FIELDS,
  timeField,
  type FieldReader,
} from './fields.ts';
import { lacking, type HeaderRule, type Table } from './table.ts';

/** Beside an exact `timestamp`, a log's `time` is often only for people. */
const TIMES = ['timeunixnano', 'tsns', 'timestamp', ...TIME_FIELDS];
const MESSAGES = ['message', 'msg', 'log', 'body', 'line', 'text', 'content'];
const LEVELS = [
  'level',
  'severity',
  'severitytext',
  'loglevel',
  'levelname',
  'lvl',
  'detectedlevel',
];

export const logHeader = (
  { columns: { logs: stated } }: Mapping,
  isServiceKnown: boolean,
): HeaderRule => ({
  lacks: (names) =>
    lacking({
      time: findColumns(names, TIMES, stated.time).length > 0,
      service: isServiceKnown || findColumns(names, SERVICE_FIELDS, stated.service).length > 0,
      message: findColumns(names, MESSAGES, stated.message).length > 0,
    }),
  advice: 'Name it so, or map it under columns.logs in dataset.yaml',
});

export async function logRows(table: Table, mapping: Mapping): Promise<FieldReader<LogLine>> {
  const { header } = table;
  const stated = mapping.columns.logs;
  const timeOf = await timeField(table, findColumns(header, TIMES, stated.time));
  const serviceOf = serviceField(table, stated.service);
  const messageOf = firstFilled(findColumns(header, MESSAGES, stated.message));
  const levelText = firstFilled(findColumns(header, LEVELS, stated.level));
  return (cells, row) => ({
    service: serviceOf(cells),
    timeSeconds: timeOf(cells, row),
    level: levelOf(levelText(cells)),
    message: messageOf(cells),
  });
}
