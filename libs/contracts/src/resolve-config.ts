import { configSchema, type Config } from './config.ts';
import { parseInput } from './errors.ts';
import { capabilitiesOf, learnsFaults } from './model-capabilities.ts';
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
      capabilitiesOf(config).learnsFrom === 'healthy time' ||
      config.labels.failureFrom !== 'start' ||
      config.training.objective === 'failures',
    'labels.failureFrom=start needs training.objective=failures, which preset=paper sets',
  )
  .refine(
    (config) =>
      capabilitiesOf(config).learnsFrom === 'healthy time' || config.training.anomalousShare === 0,
    'training.anomalousShare is for models that learn from healthy telemetry, such as model=anomaly',
  )
  .refine(
    (config) =>
      capabilitiesOf(config).learnsFrom === 'incidents' ||
      !config.network.skipConnection ||
      config.training.plantedShare > 0,
    'with training.plantedShare=0 and network.skipConnection=true, a network only copies its input',
  )
  .superRefine((config, context) => {
    const { model, network, features } = config;
    const { minGraphLayers, needsBaseline } = capabilitiesOf(config);
    if (network.graphLayers < minGraphLayers)
      context.addIssue(`model=${model} needs network.graphLayers of at least ${minGraphLayers}`);
    if (features.normalisation === 'pooled' && !learnsFaults(config))
      context.addIssue(
        'features.normalisation=pooled needs model=ltfp and training.objective=faults. Use baseline',
      );
    if (needsBaseline && features.normalisation === 'global')
      context.addIssue(`model=${model} needs features.normalisation=baseline or daily`);
  });

/** Fills in what `input` leaves out from its preset, such as keys that are newer than a stored config. */
export function withPreset(input: unknown): unknown {
  const { model: given, preset } = isGroup(input) ? input : {};
  // An unknown model is refused by `resolveConfig`, with the other bad values.
  const model = configSchema.shape.model.safeParse(given).data ?? DEFAULT_PRESET.model;
  const [own, paper] =
    capabilitiesOf({ model }).learnsFrom === 'healthy time'
      ? [LABEL_FREE_PRESET, LABEL_FREE_PAPER_PRESET]
      : [{}, PAPER_PRESET];
  const learnsFailures =
    isGroup(input) && isGroup(input.training) && input.training.objective === 'failures';
  const unpooled = learnsFailures ? { features: { normalisation: 'baseline' } } : {};
  const layers = [own, unpooled, preset === 'paper' ? paper : {}, input];
  return layers.reduce(mergeConfig, DEFAULT_PRESET);
}

/** The same, and refuses unknown keys and bad values. */
export const resolveConfig = (input: unknown = {}): Config =>
  parseInput(coherentConfigSchema, withPreset(input), 'config');
