import { appendFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { RELEASE_KIND } from '@forewarn/telemetry';
import { range } from 'd3-array';
import { fillEmptyFolder, ROWS_PER_WRITE, toCsv, toIso } from '../files.ts';
import type { Row } from '../tables.ts';
import type { History } from './simulate.ts';

/** About what a 32-bit float holds. */
const DIGITS = 7;

async function writeMetrics(path: string, { recording }: History): Promise<void> {
  const { times } = recording;
  const series = recording.series.filter(
    (s) => s.modality === 'metrics' && s.kind !== RELEASE_KIND,
  );
  const rowAt = (row: number): Row => [
    times[row]!,
    ...series.map(({ values }) =>
      Number.isNaN(values[row]) ? null : Number(values[row]!.toPrecision(DIGITS)),
    ),
  ];
  await writeFile(path, toCsv([['time', ...series.map((s) => `${s.service}_${s.kind}`)]]));
  for (const from of range(0, times.length, ROWS_PER_WRITE))
    await appendFile(
      path,
      toCsv(range(from, Math.min(times.length, from + ROWS_PER_WRITE)).map(rowAt)),
    );
}

/** Writes a history's metrics and labels as one case, into the new or empty folder `dir`. */
export function writeHistory(dir: string, history: History): Promise<void> {
  const tables: Record<string, Row[]> = {
    'releases.csv': [
      ['time', 'service'],
      ...history.releases.map(({ timeSeconds, service }) => [toIso(timeSeconds), service]),
    ],
    'incidents.csv': [
      ['start', 'failure', 'end', 'service', 'fault'],
      ...history.faults.map(({ startSeconds, failureSeconds, endSeconds, service, kind }) => [
        ...[startSeconds, failureSeconds, endSeconds].map(toIso),
        service,
        kind,
      ]),
    ],
    'dependencies.csv': [
      ['caller', 'callee'],
      ...history.calls.map(({ caller, callee }) => [caller, callee]),
    ],
  };
  return fillEmptyFolder(dir, async () => {
    await writeMetrics(join(dir, 'metrics.csv'), history);
    for (const [name, rows] of Object.entries(tables))
      await writeFile(join(dir, name), toCsv(rows));
    await writeFile(join(dir, 'README.txt'), "This data is simulated, by Forewarn's simulator.\n");
  });
}
