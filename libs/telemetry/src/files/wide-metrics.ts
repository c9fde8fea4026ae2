import { basename } from 'node:path';
import { InputError } from '@forewarn/contracts';
import { maxIndex, median, pairs, range } from 'd3-array';
import { hyphenate } from '../kinds.ts';
import { lookUp, type Mapping } from '../mapping.ts';
import { quantityReader } from '../numbers.ts';
import { requireRoom } from '../recording.ts';
import type { MetricSource, RawSeries } from '../records.ts';
import { fieldKey } from '../service-names.ts';
import { parseSelector, sourceOfLabels } from '../wire/prometheus.ts';
import { splitter } from './column-names.ts';
import { strayTime } from './extent.ts';
import {
  hasLocalTimes,
  isCpu,
  numberCells,
  textField,
  TIME_FIELDS,
  withUnitOfCells,
  type FieldReader,
} from './fields.ts';
import { mixedHour } from './local-clock.ts';
import type { Table } from './table.ts';

/** Grafana names a panel's export `<title>-data-<time>.csv`, or `<title>-data-as-joinbyfield-<time>.csv`. */
export const GRAFANA_EXPORT = /^(.+)-data-(as-\w+-)?\d.*\.csv(\.gz)?$/i;
/** A recording may be this many times longer than its rows would be without gaps. */
const MAX_SPARSITY = 20;
const HARMLESS_GAP_SECONDS = 3600;
/** Rows that clash throughout this long, and for under an hour, are a repeated hour's. */
const MIXED_SECONDS = 600;
const ROWS_PER_BLOCK = 256;

/** The metric that a file of one metric is named for. */
export const metricOfFile = (file: string): string =>
  (GRAFANA_EXPORT.exec(basename(file))?.[1] ?? basename(file).split('.')[0]!).toLowerCase();

/** Such as remarks. A column with any digit in it may be numbers that are spelled oddly. */
function holdsWords(sample: string[][], column: number): boolean {
  if (sample.some((cells) => /\p{N}/u.test(cells[column] ?? ''))) return false;
  const cells = sample.map(textField(column));
  const read = quantityReader(cells);
  return cells.filter((cell) => read(cell) === undefined).length > 1;
}

/** Each column's series: `carts_cpu`, `cpu{pod="carts-0"}` or, in a panel's export, `carts`. */
function planColumns(
  { file, header, sample }: Table,
  mapping: Mapping,
  note: (text: string) => void,
): (MetricSource & { column: number })[] {
  const isTime = (name: string): boolean =>
    TIME_FIELDS.includes(fieldKey(name)) || name === mapping.columns.metrics.time;
  const names = header.map((name) => (isTime(name) ? '' : name));
  const fileMetric = metricOfFile(file);
  const isPanel =
    GRAFANA_EXPORT.test(basename(file)) ||
    (!names.some((name) => name.includes('_')) && !/^(simple_)?(metrics|data)$/.test(fileMetric));
  const split = splitter(
    names.filter((name) => !name.includes('{')),
    file,
  );
  const seen = new Set<string>();
  return names.flatMap((name, column) => {
    if (!name) return [];
    if (seen.has(hyphenate(name)) && !isPanel)
      throw new InputError(`${file} has two columns named "${name}". Remove or rename one.`);
    seen.add(hyphenate(name));
    if (holdsWords(sample, column)) {
      note(`column "${name}" skipped: it holds words, not numbers`);
      return [];
    }
    const selector = parseSelector(name);
    if (selector) return { ...sourceOfLabels(selector, fileMetric, mapping), column };
    const parts =
      lookUp(mapping.series, name) ??
      (isPanel ? { service: name, metric: fileMetric } : split(name));
    if (parts) return { ...parts, labels: {}, column };
    note(`column "${name}" skipped: not named <service>_<metric>`);
    return [];
  });
}

/** Reads a table with a row for each time and a column for each series. */
export async function readWideMetrics(
  table: Table,
  timeOf: FieldReader<number>,
  mapping: Mapping,
  note: (text: string) => void,
): Promise<RawSeries[]> {
  const { file } = table;
  const sources = planColumns(table, mapping, note);
  if (sources.length === 0)
    throw new InputError(
      `${file} has no <service>_<metric> column, and no service column. Its header should look like time,carts_cpu,carts_latency or time,service,metric,value.`,
    );
  const columns = sources.map(({ column }) => column);
  const numberAt = numberCells(table, columns);
  const holdsCpu = sources.map(({ metric }) => isCpu(metric));
  const rows: TimedRow[] = [];
  // Rows and series are cut from shared blocks, as thousands of small buffers burden the collector.
  let block = new Float64Array();
  await table.forEachRow((cells, row) => {
    if (block.length === 0) block = new Float64Array(ROWS_PER_BLOCK * columns.length);
    const values = block.subarray(0, columns.length);
    block = block.subarray(columns.length);
    for (let c = 0; c < columns.length; c++)
      values[c] = numberAt(cells, row, columns[c]!, holdsCpu[c]);
    const time = timeOf(cells, row);
    if (Number.isNaN(time)) note('rows with no time skipped');
    else requireRoom(rows.push({ row, time, values }) * columns.length, file);
  });

  const kept = orderRows(table, rows);
  if (kept.length < rows.length) note('rows that share a time: the last one counts');
  const times = Float64Array.from(kept, ({ time }) => time);
  const all = new Float64Array(sources.length * kept.length);
  return sources.map((source, c) => {
    const values = all.subarray(c * kept.length, (c + 1) * kept.length);
    for (let r = 0; r < kept.length; r++) values[r] = kept[r]!.values[c]!;
    // A series may begin late, with nothing in the first rows.
    const first = table.sample.findIndex((cells) => /\d/.test(cells[source.column] ?? ''));
    const cells = table.sample.slice(first, first + 5).map(textField(source.column));
    return { ...withUnitOfCells(source, cells, mapping), times, values };
  });
}

interface TimedRow {
  row: number;
  time: number;
  values: Float64Array;
}

/** Puts rows in time order. Of rows that share a time, the last counts. */
function orderRows(table: Table, rows: TimedRow[]): TimedRow[] {
  const { file } = table;
  const ordered = rows.toSorted((a, b) => a.time - b.time);
  const kept = ordered.filter(({ time }, at) => time !== ordered[at + 1]?.time);
  const clashes = pairs(ordered).filter(
    ([a, b]) =>
      a.time === b.time && range(a.values.length).some((c) => !Object.is(a.values[c], b.values[c])),
  );
  if (clashes.length > 0 && hasLocalTimes(table)) {
    const [first, last] = [clashes[0]![0], clashes.at(-1)![0]];
    const between = kept.filter(({ time }) => time >= first.time && time <= last.time);
    const seconds = last.time - first.time;
    if (seconds >= MIXED_SECONDS && seconds < 3600 && clashes.length > between.length / 2)
      throw new InputError(mixedHour(file, first.time));
  }
  if (clashes.length > kept.length / 4) {
    const [a, b] = clashes[0]!;
    throw new InputError(
      `${file}: rows ${a.row} and ${b.row} have the same time but different values, as do ${clashes.length - 1} more. ` +
        'Give each row its own time; a spreadsheet may have rounded them.',
    );
  }
  if (kept.length < 2) throw new InputError(`${file} has fewer than two rows with a time.`);

  const gaps = pairs(kept, (a, b) => b.time - a.time);
  const span = kept.at(-1)!.time - kept[0]!.time;
  // Among two or three rows, a stray one would set the step itself.
  const stepSeconds = Math.min(median(gaps)!, HARMLESS_GAP_SECONDS);
  if (span > MAX_SPARSITY * kept.length * stepSeconds + HARMLESS_GAP_SECONDS) {
    const widest = maxIndex(gaps);
    const [stray, rest] = widest < gaps.length / 2 ? [widest, widest + 1] : [widest + 1, widest];
    throw strayTime(`${file}, row ${kept[stray]!.row}`, kept[stray]!.time, kept[rest]!.time);
  }
  return kept;
}
