import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { formatTime } from '@forewarn/telemetry';
import Papa from 'papaparse';
import type { PlannedCase, PlannedIncident } from './case-grids.ts';
import { serviceName, type ServiceSeries } from './replies.ts';

const csv = (rows: string[][]): string =>
  `${Papa.unparse(rows, { newline: '\n', escapeFormulae: true })}\n`;

/** Nine digits are more than the 32-bit floats that the values are read into. */
const cell = (value: number): string | number =>
  Number.isNaN(value) ? '' : Number(value.toPrecision(9));

export async function writeMetrics(
  dir: string,
  { name, grid }: PlannedCase,
  series: ServiceSeries[],
  firstRow: number,
): Promise<void> {
  function* lines(): Generator<string> {
    yield csv([['time', ...series.map(({ service, kind }) => `${service}_${kind}`)]]);
    let batch = '';
    for (let row = firstRow; row < grid.length; row++) {
      const time = formatTime(grid.startSeconds + row * grid.stepSeconds);
      batch += `${time},${series.map(({ values }) => cell(values[row]!)).join(',')}\n`;
      if (batch.length < 2 ** 20) continue;
      yield batch;
      batch = '';
    }
    yield batch;
  }
  await mkdir(join(dir, name));
  await writeFile(join(dir, name, 'metrics.csv'), lines());
}

export function writeIncidents(dir: string, incidents: PlannedIncident[]): Promise<void> {
  const rows = incidents.map(({ name, label }) => [
    name,
    ...[label.startSeconds, label.failureSeconds, label.endSeconds].map((seconds) =>
      seconds === null ? '' : formatTime(seconds),
    ),
    serviceName(label.service ?? ''),
    label.fault ?? '',
  ]);
  const header = ['case', 'start', 'failure', 'end', 'service', 'fault'];
  return writeFile(join(dir, 'incidents.csv'), csv([header, ...rows]));
}

export function writeDependencies(dir: string, calls: [string, string][]): Promise<void> {
  return writeFile(join(dir, 'dependencies.csv'), csv([['caller', 'callee'], ...calls]));
}
