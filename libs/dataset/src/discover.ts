import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '@forewarn/contracts';
import {
  findFile,
  isModalityFolder,
  isTextLog,
  listCaseFiles,
  listSome,
} from '@forewarn/telemetry';

const MAX_DEPTH = 6;
const MAX_FOLDERS = 50_000;
const TOP_FILES = ['incidents.csv', 'dependencies.csv', 'dataset.yaml'];

export interface CaseFolder {
  /** The path below the dataset's folder, with forward slashes; "." for that folder itself. */
  name: string;
  path: string;
  files: string[];
  /** The size of its telemetry. */
  bytes: number;
}

export interface Note {
  case: string;
  text: string;
}

export interface Discovery {
  /** Every folder that holds telemetry, in name order. */
  found: CaseFolder[];
  /** Every other folder, with what it lacks. */
  others: Note[];
  /** Those of `others` that seem meant as cases. */
  skipped: Note[];
  /** Files passed over outside the cases, and label files in the wrong place. */
  notes: Note[];
}

const isVisible = (name: string): boolean => !name.startsWith('.') && name !== '__MACOSX';
const hasTopFile = (files: string[]): boolean => TOP_FILES.some((name) => findFile(files, name));

/**
 * The folders in `dir`, if they are datasets of different systems: `dir` has no label files, and at
 * least two of them do and are not just cases.
 */
export async function findSystemFolders(dir: string): Promise<string[]> {
  if (!(await stat(dir)).isDirectory())
    throw new InputError(`${dir} is a file. A dataset is a folder of cases.`);
  const names = (await readdir(dir)).filter(isVisible).toSorted();
  if (hasTopFile(names)) return [];
  const folders: string[] = [];
  let datasets = 0;
  for (const name of names) {
    const path = join(dir, name);
    if (!(await stat(path)).isDirectory()) continue;
    folders.push(name);
    if (!hasTopFile(await readdir(path))) continue;
    if (Object.values((await listCaseFiles(path)).files).flat().length === 0) datasets++;
  }
  return datasets >= 2 ? folders : [];
}

export async function findCaseFolders(dir: string): Promise<Discovery> {
  const found: CaseFolder[] = [];
  const others: Note[] = [];
  const skipped: Note[] = [];
  const notes: Note[] = [];
  let visited = 0;
  async function visit(parts: string[], withinCase: boolean): Promise<void> {
    if (++visited > MAX_FOLDERS)
      throw new InputError(
        `${dir} holds more than ${MAX_FOLDERS} folders, the limit for a dataset.`,
      );
    const path = join(dir, ...parts);
    const entries = (await readdir(path, { withFileTypes: true })).filter(({ name }) =>
      isVisible(name),
    );
    const files = entries.map((entry) => entry.name);
    const { bytes, unread, files: telemetry } = await listCaseFiles(path);
    const isCase = Object.values(telemetry).flat().length > 0 || findFile(files, 'inject_time.txt');
    const name = parts.join('/') || '.';
    const isTop = parts.length === 0;
    const note = (text: string): void => void notes.push({ case: name, text });
    if (isCase) found.push({ name, path, files, bytes });
    for (const file of isTop ? [] : TOP_FILES.flatMap((wanted) => findFile(files, wanted) ?? []))
      note(`${file} skipped: it is read only in the dataset's top folder`);
    const foundBefore = found.length;
    for (const entry of parts.length < MAX_DEPTH ? entries : []) {
      if (isCase && isModalityFolder(entry.name)) continue;
      const target = entry.isSymbolicLink() ? await stat(join(path, entry.name)) : entry;
      if (target.isDirectory()) await visit([...parts, entry.name], withinCase || Boolean(isCase));
    }
    // Above other cases, such as at the top of Nezha's download, text logs are those of some tool.
    const onlyText = isCase === true && Object.values(telemetry).flat().every(isTextLog);
    if (onlyText && found.length > foundBefore) {
      found.splice(foundBefore - 1, 1);
      note('text logs skipped: they lie beside the cases, not in one');
    }
    if (isCase) return;
    const lack = { case: name, text: lackOf(unread) };
    others.push(lack);
    if (unread.length === 0) return;
    if (withinCase)
      note(`${listOf(unread)} skipped: not in a folder named metrics, logs or traces`);
    else if (found.length === foundBefore) skipped.push(lack);
    else if (isTop)
      note(
        `${listOf(unread)} skipped: beside the cases, only ${TOP_FILES.join(', ')} and releases.csv are read`,
      );
    else note(`${listOf(unread)} skipped: not in a case's folder`);
  }
  await visit([], false);
  if (found.length === 0)
    throw new InputError(
      `${dir} has no cases. A case is a folder with a metrics.csv, logs.csv or traces.csv, at most ${MAX_DEPTH} folders down.` +
        (skipped[0] ? ` As for "${skipped[0].case}", ${skipped[0].text}.` : ''),
    );
  return { found: found.toSorted((a, b) => (a.name < b.name ? -1 : 1)), others, skipped, notes };
}

const listOf = (names: string[]): string => listSome(names, 3);

const lackOf = (unread: string[]): string =>
  unread.length > 0
    ? `it has ${listOf(unread)} but no telemetry that is read. Name its files metrics, logs or traces, in CSV, JSON or Parquet`
    : 'it has no telemetry. Add a file such as metrics.csv, logs.csv or traces.csv';
