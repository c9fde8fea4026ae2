import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { InputError, mergeConfig, type SweepRequest } from '@forewarn/contracts';
import { readConfigOptions, type ConfigOptions } from '../config-options.ts';
import { readYamlFile } from '../user-file.ts';

export interface SweepOptions extends ConfigOptions {
  dataset?: string;
}

/** A bare name that is no file here means one of the studies that ship with Forewarn. */
async function locate(file: string): Promise<string> {
  if (!/^[\w-]+$/.test(file) || existsSync(file)) return file;
  const dir = (await import('@forewarn/store')).packageFile('studies');
  const names = readdirSync(dir).map((name) => basename(name, '.yaml'));
  if (names.includes(file)) return join(dir, `${file}.yaml`);
  throw new InputError(`there is no file or study "${file}". The studies are ${names.join(', ')}.`);
}

/** The request in `file`, with the command line's dataset and config keys over its own. */
export async function readSweepFile(file: string, options: SweepOptions): Promise<SweepRequest> {
  const written = (await readYamlFile(await locate(file), file)) ?? {};
  if (typeof written !== 'object' || Array.isArray(written))
    throw new InputError(`${file} must hold a sweep's keys, which docs/sweeps.md lists.`);
  const request = written as Partial<SweepRequest>;
  const dataset = options.dataset ?? request.dataset;
  if (dataset === undefined)
    throw new InputError(`${file} names no dataset. Give one with --dataset NAME.`);
  const config = mergeConfig(request.config ?? {}, await readConfigOptions(options));
  return { ...request, dataset, config };
}
