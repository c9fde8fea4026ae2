import type { Config } from './config.ts';
import { mergeConfig, resolveConfig } from './resolve-config.ts';
import { InputError } from './errors.ts';

/** Short and gentle, so that a few incidents adjust what many have taught and do not replace it. */
const FINE_TUNING = { training: { epochs: 6, learningRate: 0.001 } };

/** What a parent's weights were shaped by, and would mean something else without. */
const shapeOf = ({ model, window, features, network, graph }: Config): Record<string, object> => ({
  model: { model },
  window,
  features: { ...features, ignoreServices: null },
  network: { ...network, dropout: null },
  'graph.variant': { variant: graph.variant },
});

/** The first part of the config in which a model could not take over a parent's weights. */
export function changedShape(config: Config, parent: Config): string | undefined {
  const inherited = shapeOf(parent);
  return Object.entries(shapeOf(config)).find(
    ([name, own]) => JSON.stringify(own) !== JSON.stringify(inherited[name]),
  )?.[0];
}

export function requireParentShape(config: Config, parent: Config): void {
  const name = changedShape(config, parent);
  if (name)
    throw new InputError(
      `config: a fine-tuned model keeps its parent's "${name}". Leave that out, or train from scratch.`,
    );
}

/**
 * Lays `input` on the config of the model file whose hash is `sha256`. Labels and the split are of
 * the new dataset, so apart from the horizon they start from their defaults.
 */
export function fineTuningConfig(parentConfig: unknown, sha256: string, input: unknown): Config {
  const parent = resolveConfig(parentConfig);
  const { labels, split } = resolveConfig({ model: parent.model, preset: parent.preset });
  const { horizonSeconds } = parent.labels;
  const base = { ...parent, labels: { ...labels, horizonSeconds }, split };
  const config = resolveConfig([FINE_TUNING, input, { parent: sha256 }].reduce(mergeConfig, base));
  requireParentShape(config, parent);
  return config;
}
