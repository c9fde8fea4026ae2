// Reads the values of options that several commands share.
import { InputError } from '@forewarn/contracts';
import { readUserFile } from './user-file.ts';

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

export const repeated = (value: string, values: string[] = []): string[] => [...values, value];

export const listed = (values: string[] = []): string[] => [
  ...new Set(values.flatMap((value) => value.split(',')).map((value) => value.trim())),
];

/** In seconds. */
export function duration(
  flag: string,
  text: string,
  least: number,
  most: number = Infinity,
): number {
  const [, count, unit] = /^(\d{1,9})([smhd])$/.exec(text) ?? [];
  if (!unit) throw new InputError(`${flag} ${text}: write a duration such as 30s, 5m, 2h or 3d.`);
  const seconds = Number(count) * UNIT_SECONDS[unit]!;
  if (seconds < least) throw new InputError(`${flag} ${text}: give at least ${least}s.`);
  if (seconds > most) throw new InputError(`${flag} ${text}: give at most ${most}s.`);
  return seconds;
}

export const labelPairs = (flag: string, pairs: string[] = []): Record<string, string> =>
  Object.fromEntries(
    pairs.map((pair) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (!name) throw new InputError(`${flag} ${pair}: write it as name=value.`);
      return [name, value!];
    }),
  );

/** From a file or the environment, since other users can read a command line. */
export async function readSecret(
  file: string | undefined,
  variable: string,
): Promise<string | undefined> {
  if (!file) return process.env[variable] || undefined;
  const secret = String(await readUserFile(file)).replace(/[\r\n]+$/, '');
  if (!secret) throw new InputError(`${file} is empty. Write the secret in it.`);
  return secret;
}
