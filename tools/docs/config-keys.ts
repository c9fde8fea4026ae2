import { configKeySchemas, type KeySchema } from '@forewarn/contracts';

/** One setting, as the schema states it. */
export interface ConfigKey {
  /** Dotted, as `--set` takes it. */
  name: string;
  /** What it may be, in Markdown. */
  allowed: string;
  meaning: string;
}

function range({ minimum, exclusiveMinimum, maximum }: KeySchema): string {
  const isCapped = maximum !== undefined && maximum < Number.MAX_SAFE_INTEGER;
  if (minimum === undefined)
    return `over ${exclusiveMinimum}${isCapped ? `, up to ${maximum}` : ''}`;
  return isCapped ? `${minimum} to ${maximum}` : `${minimum} or more`;
}

function allowed(schema: KeySchema): string {
  if (schema.anyOf) return schema.anyOf.map(allowed).join(', or ');
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(', ');
  switch (schema.type) {
    case 'array':
      return `list of ${allowed(schema.items as KeySchema)}`;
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

export const configKeys = (): ConfigKey[] =>
  Array.from(configKeySchemas(), ([name, schema]) => {
    if (!schema.description) throw new Error(`${name} needs .describe() in the config's schema`);
    return { name, allowed: allowed(schema), meaning: schema.description };
  });
