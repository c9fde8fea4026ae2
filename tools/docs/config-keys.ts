import { configSchema } from '@forewarn/contracts';
import { z } from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;

/** One setting, as the schema states it. */
export interface ConfigKey {
  /** Dotted, as `--set` takes it. */
  name: string;
  /** What it may be, in Markdown. */
  allowed: string;
  meaning: string;
}

function range({ minimum, exclusiveMinimum, maximum }: Schema): string {
  const isCapped = maximum !== undefined && maximum < Number.MAX_SAFE_INTEGER;
  if (minimum === undefined)
    return `over ${exclusiveMinimum}${isCapped ? `, up to ${maximum}` : ''}`;
  return isCapped ? `${minimum} to ${maximum}` : `${minimum} or more`;
}

function allowed(schema: Schema): string {
  if (schema.anyOf) return schema.anyOf.map(allowed).join(', or ');
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(', ');
  switch (schema.type) {
    case 'array':
      return `list of ${allowed(schema.items as Schema)}`;
    case 'integer':
      return `whole, ${range(schema)}`;
    case 'number':
      return range(schema);
    case 'boolean':
      return '`true`, `false`';
    case 'null':
      return '`null`';
    default:
      return 'text';
  }
}

function keysUnder(schema: Schema, path: string[]): ConfigKey[] {
  if (schema.properties)
    return Object.entries(schema.properties).flatMap(([key, inner]) =>
      keysUnder(inner as Schema, [...path, key]),
    );
  const name = path.join('.');
  if (!schema.description) throw new Error(`${name} needs .describe() in the config's schema`);
  return [{ name, allowed: allowed(schema), meaning: schema.description }];
}

export const configKeys = (): ConfigKey[] => keysUnder(z.toJSONSchema(configSchema), []);
