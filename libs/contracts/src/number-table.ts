// Numbers that a model file carries, declared once with their defaults and their ranges.
import { z } from 'zod';

export const real = z.number().min(-1e6).max(1e6);
export const size = real.min(0);
export const positive = real.positive();
export const share = z.number().min(0).max(1);
export const someShare = share.positive();
export const count = z.int().min(1).max(10_000);
export const few = z.int().min(0).max(32);

export interface Entry<T> {
  value: T;
  schema: z.ZodType<T>;
}

/** A default, and what a model file may hold in its place. */
export const entry = <T>(value: NoInfer<T>, schema: z.ZodType<T>): Entry<T> => ({ value, schema });

type Values<Group> = { [Name in keyof Group]: Group[Name] extends Entry<infer T> ? T : never };
export type RecordOf<Table> = { [Group in keyof Table]: Values<Table[Group]> };

const mapValues = <From, To>(
  record: Record<string, From>,
  map: (value: From) => To,
): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value)]));

/** Nothing in the schema is optional: a number that a file left out would follow the defaults of the day. */
export function recordOf<Table extends Record<string, Record<string, Entry<unknown>>>>(
  table: Table,
): { schema: z.ZodType<RecordOf<Table>>; defaults: RecordOf<Table> } {
  const schema = z.strictObject(
    mapValues(table, (group) => z.strictObject(mapValues(group, (each) => each.schema))),
  ) as unknown as z.ZodType<RecordOf<Table>>;
  const values = mapValues(table, (group) => mapValues(group, ({ value }) => value));
  return { schema, defaults: schema.parse(values) };
}
