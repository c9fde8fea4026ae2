// releases.csv: when each service was released. It lies in a case's folder, or in a folder above.
import { readdir } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { InputError } from '@forewarn/contracts';
import {
  findFile,
  isRecordedAt,
  openCsv,
  parseTimes,
  servicesOf,
  withReleases,
  type Mapping,
  type ReadResult,
  type Release,
} from '@forewarn/telemetry';
import { timeOnCaseClock } from './case-labels.ts';
import { looseCaseName } from './incidents-file.ts';
import { namerFor } from './service-namer.ts';

const COLUMNS = ['time', 'service'];

export interface ListedRelease extends Release {
  /** Its `case` cell as written, which may be empty. */
  caseName: string;
  /** The file and row, for messages. */
  origin: string;
}

async function readReleases(file: string): Promise<ListedRelease[]> {
  const table = await openCsv(file, {
    lacks: (names) => COLUMNS.filter((column) => !names.includes(column)),
    advice: 'Its header should be time,service or, beside the cases, case,time,service',
  });
  // Without its column, every case would get the releases of all the others.
  const nearMiss = table.header.find((name) => name.split(/[\s_-]+/).includes('case'));
  if (nearMiss && !table.header.includes('case'))
    throw new InputError(`${file} has a column "${nearMiss}" but none named "case". Rename it.`);
  const rows: (Omit<ListedRelease, 'timeSeconds'> & { time: string })[] = [];
  await table.forEachRow((cells, row) => {
    const cell = (column: string): string => (cells[table.header.indexOf(column)] ?? '').trim();
    const origin = `${file}, row ${row}`;
    rows.push({ caseName: cell('case'), time: cell('time'), service: cell('service'), origin });
  });
  const times = parseTimes(
    rows.map(({ time }) => time),
    (i) => rows[i]!.origin,
  );
  return rows.map(({ caseName, service, origin }, i) => {
    if (!service || Number.isNaN(times[i]))
      throw new InputError(`${origin}: give a time and a service.`);
    return { caseName, service, origin, timeSeconds: times[i]! };
  });
}

async function listedIn(dir: string): Promise<ListedRelease[]> {
  // A case may be a lone file, and a folder above it may not be the user's to list.
  const name = findFile(await readdir(dir).catch(() => []), 'releases.csv');
  return name ? readReleases(join(dir, name)) : [];
}

/** Finds the releases of cases, reading each file once. */
export class ReleaseLists {
  readonly #byFolder = new Map<string, Promise<ListedRelease[]>>();
  readonly #unclaimed = new Set<ListedRelease>();

  /** Files are looked for from a case's folder up to `top`. */
  constructor(private readonly top: string) {}

  /** The rows that are of none of the cases asked for so far. */
  get unclaimed(): ListedRelease[] {
    return [...this.#unclaimed];
  }

  /** The case with the releases that are listed for it. `path` is its folder, or a lone file. */
  async addTo<Read extends ReadResult>(read: Read, path: string, mapping: Mapping): Promise<Read> {
    const listed = await this.#listedFor(resolve(path));
    if (listed.length === 0) return read;
    const { recording, repeatedHourSeconds } = read;
    const nameOf = namerFor(mapping, [recording]);
    const releases = listed.map(({ service, timeSeconds, origin }) => ({
      service: nameOf(service),
      timeSeconds: timeOnCaseClock(timeSeconds, repeatedHourSeconds, origin),
    }));
    const timely = releases.filter(({ timeSeconds }) => isRecordedAt(recording, timeSeconds));
    const services = new Set(servicesOf(recording.series));
    const notes = timely
      .filter(({ service }) => !services.has(service))
      .map(({ service }) => `the releases of "${service}" are skipped: it has no telemetry`);
    if (timely.length === 0)
      notes.push('none of the times in releases.csv is within the time of the telemetry');
    return {
      ...read,
      recording: withReleases(recording, timely),
      notes: [...read.notes, ...new Set(notes)],
    };
  }

  async #listedFor(path: string): Promise<ListedRelease[]> {
    const found: ListedRelease[][] = [];
    for (let dir = path; ; dir = dirname(dir)) {
      const rows = await this.#listedIn(dir);
      const isFile = rows.length > 0 && (await readdir(path).catch(() => undefined)) === undefined;
      const folder = isFile ? dirname(path) : path;
      const names = [relative(dir, path), relative(dir, folder) || basename(folder), ''];
      const own = new Set(names.map(looseCaseName));
      // A case's own file is about that case, whatever its folder has been renamed to.
      const isAllOwn = dir === path && rows.every((row) => row.caseName === rows[0]!.caseName);
      found.push(rows.filter((row) => isAllOwn || own.has(looseCaseName(row.caseName))));
      if (dir === resolve(this.top) || dir === dirname(dir)) break;
    }
    for (const row of found.flat()) this.#unclaimed.delete(row);
    return found.flat();
  }

  #listedIn(dir: string): Promise<ListedRelease[]> {
    if (!this.#byFolder.has(dir))
      this.#byFolder.set(
        dir,
        listedIn(dir).then((rows) => {
          for (const row of rows) this.#unclaimed.add(row);
          return rows;
        }),
      );
    return this.#byFolder.get(dir)!;
  }
}

/** For a case that is read alone: the releases in its folder, and in up to three folders above. */
export const withNearbyReleases = <Read extends ReadResult>(
  read: Read,
  path: string,
  mapping: Mapping,
): Promise<Read> => new ReleaseLists(resolve(path, '../../..')).addTo(read, path, mapping);
