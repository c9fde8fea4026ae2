// A recording of a large system, made in seconds. The simulator takes minutes over a week of 1,000
// services, so it makes a small system with faults, and healthy copies of another are set beside it.
import { createWriteStream } from 'node:fs';
import { appendFile, cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { groups, range } from 'd3-array';
import { once } from '../saved.ts';
import type { Bench } from './row.ts';
import { nameOf, recording, type Simulated } from './simulated.ts';

export interface Widened extends Required<Simulated> {
  /** The services of the part with faults, and of each copy. It divides `services`. */
  partServices: number;
}

/** Each copy begins this much further into the healthy recording, so that no two move together. */
const SHIFT_HOURS = 1;
/** Enough for this many, so that systems of several sizes copy the same recording. */
const MAX_COPIES = 19;
/** Databases lack some kinds and are not copied, so the healthy system has this many times a part's services. */
const SPARE = 1.5;

/** The header comes first. The simulator quotes no cell. */
const readLines = async (dir: string, file: string): Promise<string[]> =>
  (await readFile(join(dir, file), 'utf8')).trimEnd().split('\n');

const readRows = async (dir: string, file: string): Promise<string[][]> =>
  (await readLines(dir, file)).slice(1).map((line) => line.split(','));

const appendRows = (path: string, rows: string[][]): Promise<void> =>
  appendFile(path, rows.map((row) => `${row.join(',')}\n`).join(''));

const inCopy = (copy: number, name: string): string => `team${copy}-${name}`;
const secondsOf = (line: string): number => Number.parseInt(line);

/** The first services that have every kind, and their cells of each line. */
function choosePart(
  [header, ...lines]: string[],
  { partServices, kinds }: Widened,
): { services: string[]; columns: string[]; lines: string[] } {
  const names = header!.split(',');
  const chosen = groups(range(1, names.length), (at) => names[at]!.split('_')[0]!)
    .filter(([, places]) => places.length === kinds.length)
    .slice(0, partServices);
  if (chosen.length < partServices) throw new Error('Too few simulated services have every kind.');
  const places = chosen.flatMap(([, own]) => own);
  const pick = (cells: string[]): string[] => places.map((at) => cells[at]!);
  return {
    services: chosen.map(([service]) => service),
    columns: pick(names),
    lines: lines.map((line) => pick(line.split(',')).join(',')),
  };
}

async function write(bench: Bench, widened: Widened, dir: string): Promise<void> {
  const { partServices, ...whole } = widened;
  const copies = range(1, whole.services / partServices);
  if (copies.length > MAX_COPIES) throw new Error(`There can be at most ${MAX_COPIES} copies.`);
  const faulty = await recording(bench, { ...whole, services: partServices });
  const healthy = await recording(bench, {
    ...whole,
    services: Math.ceil(SPARE * partServices),
    hours: whole.hours + MAX_COPIES * SHIFT_HOURS,
    faults: 0,
  });
  await cp(faulty, dir, { recursive: true });

  const [header, ...lines] = await readLines(faulty, 'metrics.csv');
  const healthyLines = await readLines(healthy, 'metrics.csv');
  const part = choosePart(healthyLines, widened);
  const firstRow = (copy: number): number => (copy * SHIFT_HOURS * 3600) / whole.stepSeconds;
  function* metrics(): Generator<string> {
    const columns = copies.flatMap((copy) => part.columns.map((name) => inCopy(copy, name)));
    yield `${[header, ...columns].join(',')}\n`;
    for (const [row, line] of lines.entries())
      yield `${[line, ...copies.map((copy) => part.lines[firstRow(copy) + row])].join(',')}\n`;
  }
  await pipeline(metrics, createWriteStream(join(dir, 'metrics.csv')));

  const isCopied = (service?: string): boolean => part.services.includes(service!);
  const calls = (await readRows(healthy, 'dependencies.csv')).filter((c) => c.every(isCopied));
  const roots = part.services.filter((service) => !calls.some(([, callee]) => callee === service));
  const entry = (await readRows(faulty, 'dependencies.csv'))[0]![0]!;
  const releases = (await readRows(healthy, 'releases.csv')).filter(([, s]) => isCopied(s));
  const [fromSeconds, toSeconds] = [secondsOf(lines[0]!), secondsOf(lines.at(-1)!)];
  for (const copy of copies) {
    await appendRows(join(dir, 'dependencies.csv'), [
      ...roots.map((root) => [entry, inCopy(copy, root)]),
      ...calls.map((call) => call.map((service) => inCopy(copy, service))),
    ]);
    const shiftSeconds = fromSeconds - secondsOf(healthyLines[1 + firstRow(copy)]!);
    await appendRows(
      join(dir, 'releases.csv'),
      releases.flatMap(([time, service]) => {
        const seconds = Date.parse(time!) / 1000 + shiftSeconds;
        const isWithin = seconds >= fromSeconds && seconds <= toSeconds;
        return isWithin ? [[new Date(1000 * seconds).toISOString(), inCopy(copy, service!)]] : [];
      }),
    );
  }
}

/** A dataset of one case. */
export const widenedRecording = (bench: Bench, widened: Widened): Promise<string> =>
  once(join(bench.dir, `widened-${nameOf(widened)}`), (draft) => write(bench, widened, draft));
