// Tells a file's format, and hands its records to a sink.
import { basename } from 'node:path';
import { InputError, type Modality } from '@forewarn/contracts';
import type { Mapping } from '../mapping.ts';
import { isTimed, type RawSeries, type Sink } from '../records.ts';
import { decodeJaeger } from '../wire/jaeger.ts';
import { decodeOtlpResource } from '../wire/otlp.ts';
import { checkPrometheusReply, decodePrometheusSeries } from '../wire/prometheus.ts';
import { headOf } from './bytes.ts';
import { openCsv } from './csv.ts';
import { emptyExtent, extend, type Extent } from './extent.ts';
import { findColumns, TIME_FIELDS, timeField } from './fields.ts';
import { forEachJsonItem } from './json-items.ts';
import { openJsonTable } from './json-table.ts';
import { logHeader, logRows } from './log-table.ts';
import { hasServiceColumn, longMetricRows } from './long-metrics.ts';
import { openParquet } from './parquet.ts';
import { spanHeader, spanRows } from './span-table.ts';
import { MAX_COLUMNS, type HeaderRule, type Table } from './table.ts';
import { metricOfFile, readWideMetrics } from './wide-metrics.ts';

const JSON_FILE = /\.(jsonl?|ndjson)(\.gz)?$/i;
const PARQUET_FILE = /\.parquet(\.gz)?$/i;

/** JSON formats, by what their start shows. `depth` is how many braces down their items are. */
const DOCUMENTS = [
  { sign: /"resourceMetrics"\s*:/, modality: 'metrics', format: 'otlp', depth: 2 },
  { sign: /"resourceLogs"\s*:/, modality: 'logs', format: 'otlp', depth: 2 },
  { sign: /"resourceSpans"\s*:/, modality: 'traces', format: 'otlp', depth: 2 },
  {
    sign: /"(resultType"\s*:\s*"|errorType"\s*:\s*"(bad_data|execution|timeout))/,
    modality: 'metrics',
    format: 'prometheus',
    depth: 3,
  },
  { sign: /^\s*\{[^{]*?"data"\s*:\s*\[/, modality: 'traces', format: 'jaeger', depth: 2 },
  {
    sign: /"processID"\s*:\s*"|"process"\s*:\s*\{\s*"serviceName"/,
    modality: 'traces',
    format: 'jaeger',
    depth: 1,
  },
] as const;

async function documentsIn(file: string): Promise<(typeof DOCUMENTS)[number][]> {
  const head = JSON_FILE.test(file) ? await headOf(file) : '';
  return DOCUMENTS.filter(({ sign }) => sign.test(head));
}

/** What a lone file holds, by its JSON format or else its name. */
export async function modalityOfFile(file: string): Promise<Modality> {
  const named = /(?:^|[^a-z])(log|trace|span)s?\./.exec(basename(file).toLowerCase())?.[1];
  const byName = named === 'log' ? 'logs' : named ? 'traces' : 'metrics';
  return (await documentsIn(file))[0]?.modality ?? byName;
}

async function openTable(file: string, rule: HeaderRule): Promise<Table> {
  const open = PARQUET_FILE.test(file)
    ? openParquet
    : JSON_FILE.test(file)
      ? openJsonTable
      : openCsv;
  const table = await open(file, rule);
  if (table.header.length > MAX_COLUMNS)
    throw new InputError(
      `${file} has ${table.header.length} columns; the limit is ${MAX_COLUMNS}.`,
    );
  return table;
}

export interface FileContent {
  extent: Extent;
  /** A wide table's series, which come whole instead of through the sink. */
  wide: RawSeries[];
}

export async function readTelemetryFile(
  file: string,
  modality: Modality,
  mapping: Mapping,
  receiver: Omit<Sink, 'skip'>,
): Promise<FileContent> {
  const extent = emptyExtent(file);
  let row = 0;
  const { note } = receiver;
  const skipped = new Map<string, { firstRow: number; count: number }>();
  const sink: Required<Sink> = {
    note,
    skip(reason) {
      if (!skipped.has(reason)) skipped.set(reason, { firstRow: row, count: 0 });
      skipped.get(reason)!.count++;
    },
    log(line) {
      if (receiver.log) extend(extent, line.timeSeconds, row);
      receiver.log?.(line);
    },
    span(span) {
      if (receiver.span && isTimed(span)) extend(extent, span.endSeconds, row);
      receiver.span?.(span);
    },
    series(source) {
      const add = receiver.series?.(source);
      return (timeSeconds, value) => {
        if (add) extend(extent, timeSeconds, row);
        add?.(timeSeconds, value);
      };
    },
  };

  const document = (await documentsIn(file)).find((d) => d.modality === modality);
  if (document) {
    await forEachJsonItem(file, document.depth, {
      item(item, line) {
        const place = `${file}, line ${(row = line)}`;
        if (document.format === 'otlp') decodeOtlpResource(item, place, sink);
        else if (document.format === 'jaeger') decodeJaeger(item, place, sink);
        else decodePrometheusSeries(item, place, metricOfFile(file), mapping, sink);
      },
      envelope: (reply) =>
        document.format === 'prometheus' && checkPrometheusReply(reply, file, note),
    });
  } else if (modality === 'logs') {
    const table = await openTable(file, logHeader(mapping));
    const lineOf = await logRows(table, mapping);
    await table.forEachRow((cells, at) => sink.log(lineOf(cells, (row = at))));
  } else if (modality === 'traces') {
    const table = await openTable(file, spanHeader(mapping));
    const spanOf = await spanRows(table, mapping, note);
    await table.forEachRow((cells, at) => sink.span(spanOf(cells, (row = at))));
  } else {
    const timeColumns = (names: string[]): number[] =>
      findColumns(names, TIME_FIELDS, mapping.columns.metrics.time);
    const table = await openTable(file, {
      matches: (names) => timeColumns(names).length > 0 && names.filter(Boolean).length > 1,
      otherwise:
        'no time column beside its metrics. Its header should look like time,carts_cpu,carts_latency or time,service,metric,value. Name the column time, or map it under columns.metrics in dataset.yaml',
    });
    const timeOf = await timeField(table, timeColumns(table.header));
    if (!hasServiceColumn(table, mapping)) {
      const wide = await readWideMetrics(table, timeOf, mapping, note);
      [extent.fromSeconds, extent.toSeconds] = [wide[0]!.times[0]!, wide[0]!.times.at(-1)!];
      return { extent, wide };
    }
    const visit = longMetricRows(table, mapping, sink.series, timeOf);
    await table.forEachRow((cells, at) => visit(cells, (row = at)));
  }
  for (const [reason, { firstRow, count }] of skipped)
    note(
      `${basename(file)}, line ${firstRow}: ${count === 1 ? '1 record' : `${count} records from here on`} skipped: ${reason}`,
    );
  return { extent, wide: [] };
}
