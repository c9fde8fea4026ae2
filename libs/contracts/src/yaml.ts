import { parse, type SchemaOptions } from 'yaml';
import { InputError } from './errors.ts';

/** Reads what a user wrote. JSON is YAML too. `origin` is its name in errors. */
export function parseYaml(
  text: string,
  origin: string,
  {
    reviver = (_, value) => value,
    ...options
  }: SchemaOptions & { reviver?(key: unknown, value: unknown): unknown } = {},
): unknown {
  try {
    return parse(text, reviver, { logLevel: 'error', ...options });
  } catch (error) {
    const problem = (error as Error).message.split('\n')[0]!.replace(/:$/, '.');
    throw new InputError(`${origin} is not valid YAML: ${problem}`);
  }
}
