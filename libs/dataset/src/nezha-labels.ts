import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, parseInput } from '@forewarn/contracts';
import { parseTimes, readText } from '@forewarn/telemetry';
import { z } from 'zod';
import type { Dependency, IncidentLabel } from './case.ts';
import { readDependencies } from './dependencies-file.ts';
import type { CaseFolder } from './discover.ts';

const MAX_BYTES = 4 << 20;

/** Keyed by hour. `inject_timestamp` is passed over, as it is 8 hours off on one of the days. */
const faultListSchema = z.record(
  z.string(),
  z.array(z.object({ inject_time: z.string(), inject_pod: z.string(), inject_type: z.string() })),
);

/** Nezha's fault-free minutes of logs and traces lie beside the whole day's metrics, faults and all. */
export const isNezhaConstructData = ({ name, files }: CaseFolder): boolean =>
  /(^|\/)construct_data\//.test(name) && files.includes('metric');

/** The calls in a day's `metric/dependency.csv`, some of which are to nodes and not to services. */
export async function readNezhaCalls({ path }: CaseFolder): Promise<Dependency[]> {
  const file = join(path, 'metric', 'dependency.csv');
  return existsSync(file) ? readDependencies(file, ['source', 'target']) : [];
}

/** The labels in a folder's `<date>-fault_list.json`, if it has one. */
export async function readNezhaLabels(folder: CaseFolder): Promise<IncidentLabel[] | undefined> {
  const name = folder.files.find((file) => /fault_list\.json$/i.test(file));
  if (!name) return undefined;
  const file = join(folder.path, name);
  if ((await stat(file)).size > MAX_BYTES)
    throw new InputError(`${file} is larger than ${MAX_BYTES >> 20} MB. Split it by day.`);
  let json: unknown;
  try {
    json = JSON.parse(await readText(file));
  } catch {
    throw new InputError(`${file} is not valid JSON. Copy it again.`);
  }
  const faults = Object.values(parseInput(faultListSchema, json, file)).flat();
  const locate = (i: number): string => `${file}, fault ${i + 1}`;
  return parseTimes(
    faults.map((fault) => fault.inject_time),
    locate,
  ).map((startSeconds, i) => {
    if (Number.isNaN(startSeconds)) throw new InputError(`${locate(i)}: give an inject_time.`);
    return {
      startSeconds,
      failureSeconds: null,
      endSeconds: null,
      service: faults[i]!.inject_pod,
      fault: faults[i]!.inject_type.toLowerCase(),
      origin: locate(i),
    };
  });
}
