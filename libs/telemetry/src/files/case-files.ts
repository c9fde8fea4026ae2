import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { MODALITIES, type Modality } from '@forewarn/contracts';
import { RECORDED_FILE } from '../stream/recorded.ts';
import { modalityOfFile } from './read-file.ts';
import { GRAFANA_EXPORT } from './wide-metrics.ts';

const EXTENSIONS = ['csv', 'tsv', 'parquet', 'jsonl', 'ndjson', 'json'].flatMap((e) => [
  `.${e}`,
  `.${e}.gz`,
]);
/** Best first: RCAEval's `simple_` files are per-service summaries of the raw file beside them. */
const STEMS: Record<Modality, string[]> = {
  metrics: [RECORDED_FILE.split('.')[0]!, 'simple_metrics', 'simple_data', 'metrics', 'data'],
  logs: ['logs'],
  traces: ['traces', 'spans'],
};
/** The singular names are Nezha's. */
const FOLDERS: Record<Modality, string[]> = {
  metrics: ['metrics', 'metric'],
  logs: ['logs', 'log'],
  traces: ['traces', 'trace'],
};
/** Telemetry or labels, by the look of the name, in a format that is not read. */
const OTHER_FORMAT =
  /\.(log(\.\d+)?|xlsx?|ods|zip|tar|tgz|gz|bz2|xz|zst|pb)$|(^|[^a-z])(log|metric|trace|span|incident)s?([^a-z].*)?\.txt$/i;
const LABEL_FILE = /^(incidents|dependencies)\.csv$|fault_list\.json$/i;

export interface CaseFiles {
  path: string;
  files: Record<Modality, string[]>;
  bytes: number;
  /** The folder's own files that look like data, but are not telemetry by name or format. */
  unread: string[];
  /** Files passed over, and why. */
  notes: string[];
}

/** The name in `names` that is `wanted` in any letter case. */
export const findFile = (names: string[], wanted: string): string | undefined =>
  names.find((name) => name.toLowerCase() === wanted);

export const isModalityFolder = (name: string): boolean =>
  Object.values(FOLDERS).flat().includes(name.toLowerCase());

const isDataFile = (name: string): boolean =>
  !name.startsWith('.') && EXTENSIONS.some((extension) => name.toLowerCase().endsWith(extension));

const looksLikeData = (name: string): boolean =>
  isDataFile(name) || (!name.startsWith('.') && OTHER_FORMAT.test(name));

/** The telemetry files of a case's folder, or a lone file as a case. */
export async function listCaseFiles(path: string): Promise<CaseFiles> {
  const files: CaseFiles['files'] = { metrics: [], logs: [], traces: [] };
  const notes: string[] = [];
  const unread = new Set<string>();
  if ((await stat(path)).isDirectory()) {
    const names = (await readdir(path)).toSorted();
    for (const name of names) if (looksLikeData(name) && !LABEL_FILE.test(name)) unread.add(name);
    for (const modality of MODALITIES) {
      const [chosen, ...others] = STEMS[modality].flatMap((stem) =>
        EXTENSIONS.flatMap((extension) => findFile(names, stem + extension) ?? []),
      );
      const panels = modality === 'metrics' ? names.filter((n) => GRAFANA_EXPORT.test(n)) : [];
      const own = chosen ? [chosen, ...panels] : panels;
      files[modality].push(...own.map((name) => join(path, name)));
      notes.push(...others.map((name) => `${name} skipped: ${chosen} is read instead`));
      for (const name of [...own, ...others]) unread.delete(name);

      for (const name of names.filter((n) => FOLDERS[modality].includes(n.toLowerCase()))) {
        if (!(await stat(join(path, name))).isDirectory()) continue;
        for (const inner of (await readdir(join(path, name))).toSorted())
          if (isDataFile(inner)) files[modality].push(join(path, name, inner));
          else if (!inner.startsWith('.'))
            notes.push(`${name}/${inner} skipped: not a known format`);
      }
    }
    for (const name of unread)
      notes.push(
        `${name} skipped: ${isDataFile(name) ? 'it is not named metrics, logs or traces' : 'not a known format. Export it as CSV, JSON or Parquet'}`,
      );
  } else files[await modalityOfFile(path)].push(path);

  let bytes = 0;
  for (const file of Object.values(files).flat()) bytes += (await stat(file)).size;
  return { path, files, bytes, unread: [...unread], notes };
}
