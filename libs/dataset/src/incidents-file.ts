import { InputError } from '@forewarn/contracts';
import { openCsv, parseTimes, timeReader, type Problems } from '@forewarn/telemetry';
import type { IncidentLabel } from './case.ts';
import type { Note } from './discover.ts';

const TIMES = ['start', 'failure', 'end'] as const;
const COLUMNS = ['case', ...TIMES, 'service', 'fault'] as const;
const NO_VALUE = ['', '-', '?', 'unknown', 'n/a', 'none'];

/** A time this close to its row's incident is about that incident, and is no ticket number. */
const NEAR_SECONDS = 86_400;

/** A column that Forewarn does not read, with a cell for each row. */
interface OtherColumn {
  name: string;
  cells: string[];
}

interface Columns {
  file: string;
  header: string[];
  ignored: OtherColumn[];
}

interface IncidentsFile extends Columns {
  /** Each with its `case` cell as written, which may be empty. */
  rows: { caseName: string; label: IncidentLabel }[];
}

/** The labels, under the name of the case that each belongs to. */
export async function labelsByCase(
  { rows }: IncidentsFile,
  caseNames: string[],
  otherFolders: Note[],
  problems: Problems,
): Promise<Map<string, IncidentLabel[]>> {
  const findCase = caseFinder(caseNames, otherFolders);
  const labels = new Map<string, IncidentLabel[]>();
  for (const { caseName, label } of rows) {
    const name = await problems.attempt(() => findCase(caseName, label.origin));
    if (name === undefined) continue;
    if (!labels.has(name)) labels.set(name, []);
    labels.get(name)!.push(label);
  }
  return labels;
}

export async function readIncidents(file: string): Promise<IncidentsFile> {
  const table = await openCsv(file, {
    lacks: (names) =>
      names.includes('start') || names.includes('failure') ? [] : ['start', 'failure'],
    advice: `Its header should be: ${COLUMNS.join(',')}`,
  });
  // Other columns, such as a ticket link, are welcome; a near miss would lose labels silently.
  for (const column of COLUMNS) {
    const nearMiss = table.header.find((name) => name.split(/[\s_-]+/).includes(column));
    if (nearMiss && !table.header.includes(column))
      throw new InputError(
        `${file} has a column "${nearMiss}" but none named "${column}". Rename it.`,
      );
  }
  const rows: {
    origin: string;
    cells: string[];
    cell(column: (typeof COLUMNS)[number]): string;
  }[] = [];
  await table.forEachRow((cells, row) =>
    rows.push({
      origin: `${file}, row ${row}`,
      cells,
      cell: (column) => (cells[table.header.indexOf(column)] ?? '').trim(),
    }),
  );
  const timeCells = rows.flatMap((row) => TIMES.map(row.cell));
  const times = parseTimes(timeCells, (i) => rows[Math.floor(i / TIMES.length)]!.origin).map(
    (time) => (Number.isNaN(time) ? null : time),
  );
  const ignored = table.header
    .map((name, at) => ({ name, cells: rows.map(({ cells }) => (cells[at] ?? '').trim()) }))
    .filter(({ name, cells }) => !COLUMNS.some((known) => known === name) && cells.some(Boolean));
  const columns = { file, header: table.header, ignored };
  requireTimesNamed(columns, timeCells, times);

  const labelled = rows.map(({ origin, cell }, i) => {
    const [startSeconds = null, failureSeconds = null, endSeconds = null] = times.slice(
      3 * i,
      3 * i + 3,
    );
    const given = [startSeconds, failureSeconds, endSeconds].filter((time) => time !== null);
    if (startSeconds === null && failureSeconds === null)
      throw new InputError(
        `${origin}: give a start or a failure time. A healthy case needs no row.`,
      );
    if (given.some((time, at) => time < (given[at - 1] ?? time)))
      throw new InputError(`${origin}: the times are out of order. They run start, failure, end.`);
    const service = cell('service').toLowerCase();
    const label = {
      startSeconds,
      failureSeconds,
      endSeconds,
      service: NO_VALUE.includes(service) ? null : service,
      fault: cell('fault').toLowerCase().replace(/\s+/g, ' ') || null,
      origin,
    };
    return { caseName: cell('case'), label };
  });
  return { ...columns, rows: labelled };
}

function requireTimesNamed(columns: Columns, timeCells: string[], times: (number | null)[]): void {
  for (const wanted of ['start', 'failure'])
    requireNamed(columns, wanted, 'times', ({ cells }) => {
      const readTime = timeReader([...timeCells, ...cells], String);
      return (cell, row) => {
        const givenSeconds = times[TIMES.length * row] ?? times[TIMES.length * row + 1];
        try {
          const seconds = readTime(cell, row);
          return Math.abs(seconds - (givenSeconds ?? seconds)) <= NEAR_SECONDS;
        } catch (error) {
          if (error instanceof InputError) return false;
          throw error;
        }
      };
    });
}

/** Apart from reading the file, since the services are known only once the telemetry is read. */
export const requireServiceNamed = (
  incidents: IncidentsFile,
  isService: (name: string) => boolean,
): void =>
  requireNamed(
    incidents,
    'service',
    'names of services',
    () => (cell) => isService(cell.toLowerCase()),
  );

/** Refuses a file that lacks `wanted` while half or more of another column's values would suit it. */
function requireNamed(
  { file, header, ignored }: Columns,
  wanted: string,
  content: string,
  testFor: (column: OtherColumn) => (cell: string, row: number) => boolean,
): void {
  if (header.includes(wanted)) return;
  for (const column of ignored) {
    const suits = testFor(column);
    const verdicts = column.cells.flatMap((cell, row) =>
      NO_VALUE.includes(cell.toLowerCase()) ? [] : suits(cell, row),
    );
    if (verdicts.length > 0 && verdicts.filter(Boolean).length >= verdicts.length / 2)
      throw new InputError(
        `${file} has no "${wanted}" column, but "${column.name}" holds ${content}. Rename it "${wanted}" or, if it means something else, add an empty "${wanted}" column.`,
      );
  }
}

/** Spreadsheets change letter case and drop the zeros of `007`; Windows turns the slashes; macOS splits off accents. */
export const looseCaseName = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replaceAll('\\', '/')
    .replace(/^\.(\/|$)|\/$|^0+(?=\d+$)/g, '');

function caseFinder(
  names: string[],
  otherFolders: Note[],
): (cell: string, origin: string) => string {
  const exact = new Set(names);
  return (cell, origin) => {
    if (exact.has(cell)) return cell;
    const matches = cell
      ? names.filter((name) => looseCaseName(name) === looseCaseName(cell))
      : names;
    if (matches.length === 1) return matches[0]!;
    const folder = otherFolders.find((other) => looseCaseName(other.case) === looseCaseName(cell));
    if (folder && matches.length === 0 && !names.some((name) => name.startsWith(`${folder.case}/`)))
      throw new InputError(
        `${origin}: the folder "${folder.case}" is not a case, as ${folder.text}.`,
      );
    throw new InputError(
      `${origin}: ${cell ? `there is no case "${cell}"` : 'it names no case'}. Use the path of a case's folder, such as "${names[0]}".`,
    );
  };
}
