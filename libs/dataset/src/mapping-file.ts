import { stat } from 'node:fs/promises';
import { InputError, parseInput, parseYaml } from '@forewarn/contracts';
import { mappingSchema, readText, type Mapping } from '@forewarn/telemetry';

const MAX_BYTES = 256 << 10;

export async function readMapping(file: string): Promise<Mapping> {
  if ((await stat(file)).size > MAX_BYTES)
    throw new InputError(`${file} is larger than ${MAX_BYTES >> 10} kB. List only what differs.`);
  // Every value is a name, so `007` and `no` stay as they are written. An empty key says nothing.
  const value = parseYaml(await readText(file), file, {
    schema: 'failsafe',
    reviver: (_, v) => (v === '' ? undefined : v),
  });
  return parseInput(mappingSchema, value ?? {}, file);
}
