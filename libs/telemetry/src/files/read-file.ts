// Hands a file's records to a sink, whatever its format.
import { basename } from 'node:path';
import { InputError, type Modality } from '@forewarn/contracts';
import { BadRecord } from '../bad-record.ts';
import type { Mapping } from '../mapping.ts';
import { isTimed, type RawSeries, type Sink } from '../records.ts';
import type { SeenEntries } from '../wire/loki.ts';
import { isTextLog } from './case-files.ts';
import { openCsv } from './csv.ts';
import { readDocuments, type FileSink } from './documents.ts';
import { reasonEmpty } from './empty-replies.ts';
import { emptyExtent, extend, type Extent, type Period } from './extent.ts';
import { findColumns, hasLocalTimes, TIME_FIELDS, timeField } from './fields.ts';
import { formatOf, isDocument } from './formats.ts';
import { openJsonTable } from './json-table.ts';
import { comesTwice, mixedHour } from './local-clock.ts';
import { logHeader, logRows } from './log-table.ts';
import { hasServiceColumn, longMetricRows } from './long-metrics.ts';
import { skippingBadRows, Skips } from './skips.ts';
import { spanHeader, spanRows } from './span-table.ts';
import { lacking, MAX_COLUMNS, type HeaderRule, type Table } from './table.ts';
import type * as parquet from './parquet.ts';
import { readTextLogs, serviceOfLogFile } from './text-logs.ts';
import { GRAFANA_EXPORT, readWideMetrics } from './wide-metrics.ts';

/** Its decompressors take long to load, so only a Parquet file loads them. */
const openParquet: typeof parquet.openParquet = async (...args) =>
  (await import('./parquet.ts')).openParquet(...args);

const OPENERS = { csv: openCsv, parquet: openParquet, records: openJsonTable };

export interface FileOptions {
  mapping: Mapping;
  /** The start of the local hour that comes twice. */
  repeatedHourSeconds?: number;
  /** Records outside this have a wrong time, and are skipped. */
  period?: Period;
  /** Whether other files hold the same modality. They share `seenEntries`. */
  hasSiblings: boolean;
  seenEntries: SeenEntries;
}

export interface FileContent {
  extent: Extent;
  isTable: boolean;
  /** A wide table's series, which come whole instead of through the sink. */
  wide: RawSeries[];
}

export async function readTelemetryFile(
  file: string,
  modality: Modality,
  { mapping, repeatedHourSeconds, period, hasSiblings, seenEntries }: FileOptions,
  receiver: Omit<Sink, 'skip'>,
): Promise<FileContent> {
  const format = await formatOf(file, modality);
  const isTable = format.name in OPENERS;
  const extent = emptyExtent(file);
  const skips = new Skips(file);
  const { note } = receiver;
  const emptiness = format.name !== 'parquet' && (await reasonEmpty(file, modality, hasSiblings));
  if (emptiness) {
    note(`${basename(file)} skipped: ${emptiness}`);
    return { extent, isTable, wide: [] };
  }
  // A CSV has a header that could have named the service, so its lack is likely a mistake.
  const fileService = modality === 'logs' && format.name !== 'csv' ? serviceOfLogFile(file) : '';
  let [row, hasUnnamed] = [0, false];

  function skip(reason: string): void {
    skips.add(reason, () => new BadRecord(`${file}, ${isTable ? 'row' : 'line'} ${row}`, reason));
  }
  function admit(timeSeconds: number): boolean {
    if (period && (timeSeconds < period.fromSeconds || timeSeconds > period.toSeconds)) {
      skip('its time is far from the other times');
      return false;
    }
    extend(extent, timeSeconds, row);
    skips.read++;
    return true;
  }
  const sink: FileSink = {
    note,
    skip,
    moveTo: (at) => void (row = at),
    pass: () => void skips.read++,
    log(line) {
      if (!line.service) [line.service, hasUnnamed] = [fileService, true];
      if (modality === 'logs' && admit(line.timeSeconds)) receiver.log?.(line);
    },
    span(span) {
      if (modality === 'traces' && admit(isTimed(span) ? span.endSeconds : NaN))
        receiver.span?.(span);
    },
    series(source) {
      const add = receiver.series?.(source);
      return (timeSeconds, value, startSeconds) => {
        if (modality === 'metrics' && admit(timeSeconds)) add?.(timeSeconds, value, startSeconds);
      };
    },
  };

  let wide: RawSeries[] = [];
  if (isDocument(format)) await readDocuments(file, format, modality, mapping, seenEntries, sink);
  else if (format.name === 'text') await readTextLogs(file, repeatedHourSeconds, sink);
  else {
    const rule = {
      metrics: metricsHeader(mapping),
      logs: logHeader(mapping, fileService !== ''),
      traces: spanHeader(mapping),
    }[modality];
    // A program that logs JSON may also print plain lines, as when it crashes.
    const mayHoldText = format.name === 'records' && modality === 'logs' && isTextLog(file);
    const textLines: number[] = [];
    const opened = await (mayHoldText
      ? openJsonTable(file, rule, textLines)
      : OPENERS[format.name](file, rule));
    if (opened.header.length > MAX_COLUMNS)
      throw new InputError(
        `${file} has ${opened.header.length} columns; the limit is ${MAX_COLUMNS}.`,
      );
    const table = skippingBadRows({ ...opened, repeatedHourSeconds }, format.name !== 'records');
    wide = await readTable(table, modality, { mapping, hasSiblings }, sink);
    table.notes().forEach(note);
    if (textLines.length > 0) await readTextLogs(file, repeatedHourSeconds, sink, textLines);
  }
  skips.requireMostRead();
  skips.notes().forEach(note);
  if (hasUnnamed)
    note(
      fileService
        ? `lines of ${basename(file)} that name no service are taken to be from "${fileService}"`
        : `lines of ${basename(file)} name no service: name the file for it, as in logs/web.log${format.name === 'text' ? ', or use kubectl logs --prefix' : ''}`,
    );
  if (wide[0]) [extent.fromSeconds, extent.toSeconds] = [wide[0].times[0]!, wide[0].times.at(-1)!];
  return { extent, isTable, wide };
}

const timeColumns = (names: string[], mapping: Mapping): number[] =>
  findColumns(names, TIME_FIELDS, mapping.columns.metrics.time);

const metricsHeader = (mapping: Mapping): HeaderRule => ({
  lacks(names) {
    const time = timeColumns(names, mapping).length > 0;
    return lacking({ time, metric: names.filter(Boolean).length > Number(time) });
  },
  advice:
    'Its header should look like time,carts_cpu,carts_latency or time,service,metric,value. Other names are mapped under columns.metrics in dataset.yaml',
});

/** Gives a wide table's series. Every other table's records go to the sink. */
async function readTable(
  table: Table,
  modality: Modality,
  options: Pick<FileOptions, 'mapping' | 'hasSiblings'>,
  sink: FileSink,
): Promise<RawSeries[]> {
  const { mapping } = options;
  if (table.header.length === 0) return [];
  let visit: (cells: string[], row: number) => void;
  if (modality === 'logs') {
    const lineOf = await logRows(table, mapping);
    visit = (cells, row) => sink.log(lineOf(cells, row));
  } else if (modality === 'traces') {
    const spanOf = await spanRows(table, mapping, sink.note);
    visit = (cells, row) => sink.span(spanOf(cells, row));
  } else {
    const columns = timeColumns(table.header, mapping);
    const timeOf = await timeField(table, columns);
    if (GRAFANA_EXPORT.test(basename(table.file)) && hasLocalTimes(table))
      sink.note(
        "Grafana's formatted times are read as UTC, but it writes them in the dashboard's zone: unless that is UTC, export with Formatted data off",
      );
    if (!hasServiceColumn(table, mapping))
      return readWideMetrics(table, { columns, timeOf }, options, sink.note);
    const open = hasLocalTimes(table) ? refusingMixedHours(table.file, sink.series) : sink.series;
    visit = longMetricRows(table, mapping, open, timeOf, sink.note);
  }
  await table.forEachRow((cells, row) => {
    sink.moveTo(row);
    visit(cells, row);
  });
  return [];
}

const refusingMixedHours =
  (file: string, open: FileSink['series']): FileSink['series'] =>
  (source) => {
    const add = open(source);
    let [lastSeconds, lastValue] = [NaN, NaN];
    return (timeSeconds, value) => {
      if (timeSeconds === lastSeconds && !Object.is(value, lastValue) && comesTwice(timeSeconds))
        throw new InputError(mixedHour(file, timeSeconds));
      lastSeconds = timeSeconds;
      lastValue = value;
      add(timeSeconds, value);
    };
  };
