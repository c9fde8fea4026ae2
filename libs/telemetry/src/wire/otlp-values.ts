// The values that OTLP's three signals share. JSON leaves out what is zero or empty, or writes null.
import { z } from 'zod';
import type { Labels, Sink } from '../records.ts';

const MAX_NANOSECONDS = 2 ** 64;

const orElse = <T>(schema: z.ZodType<T>, absent: T): z.ZodType<T> =>
  schema.nullish().transform((value) => value ?? absent);

/** 64-bit integers, and NaN, come as strings or as numbers. */
export const numeric = z
  .union([z.number(), z.nan(), z.string().transform(Number)])
  .or(z.literal([Infinity, -Infinity]));
export const zeroOr = orElse(numeric, 0);
export const text = orElse(z.string(), '');

/** Nanoseconds to seconds, at the microsecond that a double can hold. Zero means not given. */
export const time = numeric
  .pipe(z.number().min(0).max(MAX_NANOSECONDS))
  .nullish()
  .transform((nanoseconds) => Math.round((nanoseconds || NaN) / 1e3) / 1e6);

/** An enum's number, or its name as some exporters write it. */
export const enumerated = orElse(z.union([z.number().transform(String), z.string()]), '0');

export const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> => orElse(z.array(item), []);

/** Items that are each parsed on their own, by `forEachValid`. */
export const items = listOf(z.unknown());

/** Visits the items that fit `schema`. One that does not costs only itself. */
export function forEachValid<T>(
  schema: z.ZodType<T>,
  list: unknown[],
  sink: Sink,
  visit: (item: T) => void,
): void {
  for (const item of list) {
    const { data, error } = schema.safeParse(item);
    if (!error) visit(data);
    else sink.skip(`${String(error.issues[0]!.path[0] ?? 'a record')} is not valid OTLP`);
  }
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

const listIn = (holder: unknown): unknown[] =>
  isObject(holder) && Array.isArray(holder.values) ? holder.values : [];

const pairsOf = (list: unknown[]): [string, unknown][] =>
  list.flatMap((pair) =>
    isObject(pair) && pair.key && typeof pair.key === 'string'
      ? [[pair.key, plainValue(pair.value)] as [string, unknown]]
      : [],
  );

/** An AnyValue as the JSON value that it stands for. */
function plainValue(holder: unknown): unknown {
  if (!isObject(holder)) return holder;
  if (holder.kvlistValue) return Object.fromEntries(pairsOf(listIn(holder.kvlistValue)));
  if (holder.arrayValue) return listIn(holder.arrayValue).map(plainValue);
  for (const field in holder) if (holder[field] !== null) return holder[field];
  return undefined;
}

const textOf = (value: unknown): string =>
  isObject(value) ? JSON.stringify(value) : String(value ?? '');

/** A log's body. A map becomes JSON, and is then read like any line of JSON. */
export const body = z
  .unknown()
  .optional()
  .transform((holder) => {
    const value = plainValue(holder);
    return Array.isArray(value) ? value.map(textOf).join(' ') : textOf(value);
  });

/** An attribute with no key is left out. */
export const attributes = items.transform((list): Labels =>
  Object.fromEntries(pairsOf(list).map(([key, value]) => [key, textOf(value)])),
);
