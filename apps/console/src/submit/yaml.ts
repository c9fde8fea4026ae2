import { parse } from 'yaml';

export function parseYaml(text: string, origin: string): unknown {
  try {
    return parse(text, { logLevel: 'error' });
  } catch (error) {
    const cause = (error as Error).message.split('\n')[0]!.replace(/:$/, '.');
    throw new Error(`${origin} is not valid YAML: ${cause}`, { cause: error });
  }
}
