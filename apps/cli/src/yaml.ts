import { InputError } from '@forewarn/contracts';
import { parse } from 'yaml';
import { readUserFile } from './user-file.ts';

export function parseYaml(text: string, origin: string): unknown {
  try {
    return parse(text, { logLevel: 'error' });
  } catch (error) {
    throw new InputError(
      `${origin} is not valid YAML or JSON: ${(error as Error).message.split('\n')[0]!.replace(/:$/, '.')}`,
    );
  }
}

/** `shownAs` is its name in errors. */
export const readYamlFile = async (path: string, shownAs: string = path): Promise<unknown> =>
  parseYaml(String(await readUserFile(path)), shownAs);
