// The labels of each case's folder: its rows in incidents.csv, or else a label file of its own.
import { InputError } from '@forewarn/contracts';
import { describeHour, type Problems } from '@forewarn/telemetry';
import type { IncidentLabel } from './case.ts';
import type { CaseFolder, Note } from './discover.ts';
import { readNezhaLabels } from './nezha-labels.ts';
import { readRcaEvalLabel } from './rcaeval-labels.ts';

const HOUR_SECONDS = 3600;

export interface CaseLabels {
  /** One list for each folder. */
  labels: IncidentLabel[][];
  /** A label that was lost would otherwise make a faulty case healthy without a word. */
  notes: Note[];
}

export async function readCaseLabels(
  folders: CaseFolder[],
  listed: Map<string, IncidentLabel[]> | undefined,
  problems: Problems,
): Promise<CaseLabels> {
  const sources = new Set<string>();
  async function labelsOf(folder: CaseFolder): Promise<IncidentLabel[]> {
    const rows = listed?.get(folder.name);
    if (rows) return from('row in incidents.csv', rows);
    const label = await readRcaEvalLabel(folder);
    if (label) return from('inject_time.txt', [label]);
    const faults = await readNezhaLabels(folder);
    return faults?.length ? from('fault in a fault_list.json', faults) : [];
  }
  function from(source: string, labels: IncidentLabel[]): IncidentLabel[] {
    sources.add(source);
    return labels;
  }

  const labels: IncidentLabel[][] = [];
  for (const folder of folders) labels.push((await problems.attempt(() => labelsOf(folder))) ?? []);
  const text = `taken to be healthy: unlike other cases, it has no ${[...sources].join(' or ')}`;
  const unlabelled = sources.size > 0 ? folders.filter((_, i) => labels[i]!.length === 0) : [];
  return { labels, notes: unlabelled.map(({ name }) => ({ case: name, text })) };
}

/** Where a local hour comes twice in a case, its later telemetry is an hour on, and so must its labels be. */
export function timeOnCaseClock(
  seconds: number,
  repeatedHourSeconds: number | undefined,
  origin: string,
): number {
  if (repeatedHourSeconds === undefined || seconds < repeatedHourSeconds) return seconds;
  if (seconds >= repeatedHourSeconds + HOUR_SECONDS) return seconds + HOUR_SECONDS;
  throw new InputError(
    `${origin} is in ${describeHour(seconds)}, which comes twice in the telemetry, as clocks went back. Give the times of both in UTC.`,
  );
}

export function onCaseClock(
  label: IncidentLabel,
  repeatedHourSeconds: number | undefined,
): IncidentLabel {
  const moved = (seconds: number | null): number | null =>
    seconds === null ? null : timeOnCaseClock(seconds, repeatedHourSeconds, label.origin);
  return {
    ...label,
    startSeconds: moved(label.startSeconds),
    failureSeconds: moved(label.failureSeconds),
    endSeconds: moved(label.endSeconds),
  };
}
