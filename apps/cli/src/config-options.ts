import { InputError, parseYaml, withSetting } from '@forewarn/contracts';
import type { Command } from 'commander';
import { repeated } from './option-values.ts';
import { readYamlFile } from './user-file.ts';

export interface ConfigOptions {
  config?: string;
  set?: string[];
}

export const withConfigOptions = (command: Command): Command =>
  command
    .option('--config <file>', 'a YAML or JSON config')
    .option(
      '--set <key=value>',
      'one config key, such as training.epochs=10 (repeatable)',
      repeated,
    );

/** The keys the user gave, with `--set` over `--config`. `resolveConfig` checks and completes them. */
export async function readConfigOptions({ config, set = [] }: ConfigOptions): Promise<unknown> {
  const fromFile = config ? await readYamlFile(config) : {};
  return set.reduce<unknown>((merged, pair) => {
    const [, key, value] = /^\s*([^=\s]+)\s*=(.+)$/s.exec(pair) ?? [];
    if (!key || !value)
      throw new InputError(`--set ${pair}: write it as key=value, such as training.epochs=10.`);
    return withSetting(merged, key, parseYaml(value, `--set ${key}`));
  }, fromFile ?? {});
}
