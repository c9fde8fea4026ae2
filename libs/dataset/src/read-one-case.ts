// Finds and reads one case of a dataset, without the cost of reading the others.
import { posix } from 'node:path';
import type { CaseSummary } from '@forewarn/contracts';
import { sliceRecording, type Recording } from '@forewarn/telemetry';
import { greatest } from 'd3-array';
import { withHistory } from './history.ts';

export interface CaseFiles {
  folder: string;
  /** The dataset.yaml that applies to it. */
  mappingFile: string | undefined;
  /** All that reading it needs. */
  paths: string[];
}

/** `paths` are of all the dataset's files. A case is named by its folder, then "@…" if it was cut. */
export function locateCase(name: string, paths: string[]): CaseFiles {
  const within = (folder: string): string[] =>
    paths.filter((path) => folder === '.' || path.startsWith(`${folder}/`));
  // A folder's own name may hold an "@" too.
  const parts = name.split('@');
  const folder =
    parts
      .map((_, i) => posix.normalize(parts.slice(0, i + 1).join('@')))
      .findLast((candidate) => within(candidate).length > 0) ?? name;
  const tops = ['.', folder.split('/')[0]];
  const mappings = paths.filter(
    (path) => /^dataset\.ya?ml$/i.test(posix.basename(path)) && tops.includes(posix.dirname(path)),
  );
  const mappingFile = greatest(mappings, (path) => -path.length);
  return { folder, mappingFile, paths: [...new Set([...within(folder), ...mappings])] };
}

/** The part of its folder's recording that is the case. Its times were stored to the millisecond. */
export function sliceCase(
  recording: Recording,
  { from, to, history = [] }: CaseSummary,
): Recording {
  const own = sliceRecording(
    recording,
    Date.parse(from) / 1000 - 1e-3,
    Date.parse(to) / 1000 + 2e-3,
  );
  return withHistory(recording, own, history);
}
