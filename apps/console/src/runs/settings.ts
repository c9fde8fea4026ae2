// A config as a flat map of dotted keys.
import { configKeySchemas, resolveConfig, type Config, type KeySchema } from '@forewarn/contracts';

export const KEY_SCHEMAS: Map<string, KeySchema> = configKeySchemas();

export const settingOf = (config: unknown, key: string): unknown =>
  key
    .split('.')
    .reduce((group, part) => (group as Record<string, unknown> | undefined)?.[part], config);

/** The descriptions are written for the manual, in Markdown. */
export const meaningOf = (key: string): string =>
  KEY_SCHEMAS.get(key)
    ?.description?.replaceAll('`', '')
    .replaceAll(/\[(.*?)\]\(.*?\)/g, '$1') ?? '';

export const differingKeys = (configs: unknown[]): string[] =>
  [...KEY_SCHEMAS.keys()].filter(
    (key) => new Set(configs.map((config) => JSON.stringify(settingOf(config, key)))).size > 1,
  );

export const defaultsOf = ({ model, preset }: Partial<Pick<Config, 'model' | 'preset'>>): Config =>
  resolveConfig({ model: model ?? 'ltfp', preset: preset ?? 'default' });

/** The keys that must be stated to get `config`. */
export const statedKeys = (config: Config): string[] => [
  ...differingKeys([config, resolveConfig()]).filter((key) => key === 'model' || key === 'preset'),
  ...differingKeys([config, defaultsOf(config)]),
];
