import { InputError } from '@forewarn/contracts';
import { openCsv } from '@forewarn/telemetry';
import type { Dependency } from './case.ts';

/** `columns` are those of the caller and the callee. */
export async function readDependencies(
  file: string,
  columns: string[] = ['caller', 'callee'],
): Promise<Dependency[]> {
  const table = await openCsv(file, {
    lacks: (names) => columns.filter((column) => !names.includes(column)),
    advice: `Its header should be: ${columns.join(',')}`,
  });
  const dependencies: Dependency[] = [];
  await table.forEachRow((cells, row) => {
    const [caller, callee] = columns.map((column) =>
      cells[table.header.indexOf(column)]?.trim().toLowerCase(),
    );
    if (!caller || !callee)
      throw new InputError(`${file}, row ${row}: give a caller and a callee.`);
    dependencies.push({ caller, callee });
  });
  return dependencies;
}

/** Each call once, in name order, without a service's calls to itself. */
export function distinctCalls(calls: Dependency[]): Dependency[] {
  const byKey = new Map<string, Dependency>();
  for (const { caller, callee } of calls)
    if (caller !== callee) byKey.set(`${caller}\0${callee}`, { caller, callee });
  return [...byKey.keys()].toSorted().map((key) => byKey.get(key)!);
}
