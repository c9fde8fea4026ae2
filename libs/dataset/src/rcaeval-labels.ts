import { stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from '@forewarn/contracts';
import { findFile, parseTimes, readText } from '@forewarn/telemetry';
import type { IncidentLabel } from './case.ts';
import type { CaseFolder } from './discover.ts';

const MAX_BYTES = 1 << 16;
/** `carts_cpu`; one folder of RE3 has a stray number, as in `ts-route-service_f3_1`. */
const FAULT_FOLDER = /^(.+?)_([^_]+)(?:_\d+)?$/;
/** `re1ob_adservice_cpu_1`, as in the Hugging Face copy. */
const FLAT_FOLDER = /^re\d[a-z]{2}_(.+)_([^_]+)_\d+$/;

/** The label of a case laid out as `<service>_<fault>/<n>/inject_time.txt`, if it is one. */
export async function readRcaEvalLabel(folder: CaseFolder): Promise<IncidentLabel | undefined> {
  const name = findFile(folder.files, 'inject_time.txt');
  if (!name) return undefined;
  const origin = join(folder.path, name);
  if ((await stat(origin)).size > MAX_BYTES)
    throw new InputError(`${origin} is too long. Write only the time the fault began in it.`);
  const [startSeconds] = parseTimes([await readText(origin)], () => origin);
  if (Number.isNaN(startSeconds))
    throw new InputError(`${origin} is empty. Write the time the fault began in it.`);

  const path = resolve(folder.path).toLowerCase();
  const parent = folder.name.includes('/') || /^\d+$/.test(basename(path)) ? dirname(path) : path;
  const [, service = null, fault = null] =
    FLAT_FOLDER.exec(basename(path)) ?? FAULT_FOLDER.exec(basename(parent)) ?? [];
  return {
    startSeconds: startSeconds!,
    failureSeconds: null,
    endSeconds: null,
    service,
    fault,
    origin,
  };
}
