// Writes a recorded dataset's incidents.csv and dependencies.csv, and then reads the whole dataset as training will.
import { readdir, rm, writeFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { InputError, resolveConfig, type DatasetReport } from '@forewarn/contracts';
import {
  distinctCalls,
  estimateOnset,
  inspectDataset,
  readDependencies,
  readIncidents,
  type Dependency,
  type IncidentLabel,
} from '@forewarn/dataset';
import { findFile, formatTime, readCase } from '@forewarn/telemetry';
import { expose } from '@forewarn/threads';
import Papa from 'papaparse';

export interface CaseLabel extends Omit<IncidentLabel, 'origin'> {
  name: string;
  raisedSeconds?: number | null;
}

export interface LabelTask {
  dir: string;
  labels: CaseLabel[];
  /** Those that the monitor was given. */
  calls: Dependency[];
  /** Cases of the included dataset that are gone. */
  replaced: string[];
  /** What its rows that name no case are about. */
  onlyCase: string;
}

const config = resolveConfig();

async function takeIncludedLabels({ dir, replaced, onlyCase }: LabelTask): Promise<CaseLabel[]> {
  const file = findFile(await readdir(dir), 'incidents.csv');
  if (!file) return [];
  const { rows } = await readIncidents(join(dir, file));
  await rm(join(dir, file));
  return rows
    .filter(({ caseName }) => !replaced.includes(caseName))
    .map(({ caseName, label }) => ({ ...label, name: caseName || onlyCase }));
}

/** An alarm follows its fault's start, so the time before it must not be taught as healthy. */
async function withStart(dir: string, label: CaseLabel): Promise<CaseLabel> {
  if (label.startSeconds !== null || label.failureSeconds !== null) return label;
  const { recording } = await readCase(join(dir, label.name));
  const { horizonSeconds } = config.labels;
  const onset = estimateOnset(recording, label.raisedSeconds!, label.service, horizonSeconds);
  return { ...label, startSeconds: Math.max(recording.times[0]!, onset.startSeconds) };
}

const toCsv = (rows: unknown[][]): string =>
  `${Papa.unparse(rows, { newline: '\n', escapeFormulae: true })}\n`;

async function writeCalls({ dir, calls }: LabelTask): Promise<void> {
  if (calls.length === 0) return;
  const included = findFile(await readdir(dir), 'dependencies.csv');
  const all = [...calls, ...(included ? await readDependencies(join(dir, included)) : [])];
  if (included) await rm(join(dir, included));
  const rows = distinctCalls(all).map(({ caller, callee }) => [caller, callee]);
  await writeFile(join(dir, 'dependencies.csv'), toCsv([['caller', 'callee'], ...rows]));
}

async function writeLabels(task: LabelTask): Promise<DatasetReport> {
  const { dir, labels } = task;
  const all = await takeIncludedLabels(task);
  for (const label of labels) all.push(await withStart(dir, label));
  const rows = all.map(({ name, startSeconds, failureSeconds, endSeconds, service, fault }) => [
    name,
    ...[startSeconds, failureSeconds, endSeconds].map((s) => (s === null ? '' : formatTime(s))),
    service,
    fault,
  ]);
  const header = ['case', 'start', 'failure', 'end', 'service', 'fault'];
  if (rows.length > 0) await writeFile(join(dir, 'incidents.csv'), toCsv([header, ...rows]));
  await writeCalls(task);
  return inspectDataset(dir, config);
}

export default expose({
  label: (task: LabelTask) =>
    writeLabels(task).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
      const { dir } = task;
      throw new InputError(error.message.replaceAll(dir + sep, '').replaceAll(dir, 'the dataset'));
    }),
});
