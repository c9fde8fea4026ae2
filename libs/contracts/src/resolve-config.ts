import { configSchema, isLabelFree, type Config } from './config.ts';
import { parseInput } from './errors.ts';
import {
  DEFAULT_PRESET,
  LABEL_FREE_PAPER_PRESET,
  LABEL_FREE_PRESET,
  PAPER_PRESET,
} from './presets.ts';

const isGroup = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Lays `over` on `base`, group by group. A group left empty in YAML (null) changes nothing. */
export function mergeConfig(base: unknown, over: unknown): unknown {
  if (!isGroup(base)) return over;
  if (over === null || over === undefined) return base;
  if (!isGroup(over)) return over;
  const changed = Object.entries(over).map(([key, value]) => [key, mergeConfig(base[key], value)]);
  return { ...base, ...Object.fromEntries(changed) };
}

/** `config` with one dotted key set. */
export const withSetting = (config: unknown, key: string, value: unknown): unknown =>
  mergeConfig(
    config ?? {},
    key.split('.').reduceRight((inner, part) => ({ [part]: inner }), value),
  );

const coherentConfigSchema = configSchema
  .refine(
    (config) =>
      isLabelFree(config) ||
      config.labels.failureFrom !== 'start' ||
      config.training.objective === 'failures',
    'labels.failureFrom=start needs training.objective=failures, which preset=paper sets',
  )
  .refine(
    (config) => isLabelFree(config) || config.training.anomalousShare === 0,
    'training.anomalousShare is for models that learn from healthy telemetry, such as model=anomaly',
  )
  .refine(
    (config) =>
      !isLabelFree(config) || !config.network.skipConnection || config.training.plantedShare > 0,
    'with training.plantedShare=0 and network.skipConnection=true, a network only copies its input',
  )
  .refine(
    ({ model, network }) => model !== 'anomaly' || network.graphLayers > 0,
    'model=anomaly needs network.graphLayers of at least 1',
  )
  .refine(
    ({ model, features }) => model !== 'ratio' || features.normalisation === 'baseline',
    'model=ratio needs features.normalisation=baseline',
  );

/** Fills in what `input` leaves out from its preset, and refuses unknown keys and bad values. */
export function resolveConfig(input: unknown = {}): Config {
  const { model = DEFAULT_PRESET.model, preset } = isGroup(input) ? input : {};
  const [own, paper] = isLabelFree({ model })
    ? [LABEL_FREE_PRESET, LABEL_FREE_PAPER_PRESET]
    : [{}, PAPER_PRESET];
  const layers = [own, preset === 'paper' ? paper : {}, input];
  return parseInput(coherentConfigSchema, layers.reduce(mergeConfig, DEFAULT_PRESET), 'config');
}
