import { z } from 'zod';
import { configSchema } from './config.ts';

export type KeySchema = z.core.JSONSchema.JSONSchema;

function keysUnder(schema: KeySchema, path: string[]): [string, KeySchema][] {
  if (!schema.properties) return [[path.join('.'), schema]];
  return Object.entries(schema.properties).flatMap(([key, inner]) =>
    keysUnder(inner as KeySchema, [...path, key]),
  );
}

/** The JSON schema of each setting, by its dotted key. */
export const configKeySchemas = (): Map<string, KeySchema> =>
  new Map(keysUnder(z.toJSONSchema(configSchema), []));
