// The config that a monitor's candidate is trained with.
import {
  changedShape,
  fineTuningConfig,
  mergeConfig,
  resolveConfig,
  type Config,
  type ModelVersion,
} from '@forewarn/contracts';
import { MIN_INCIDENTS } from '@forewarn/dataset';
import type { StoredSettings } from '@forewarn/live';
import { findProductionVersion, isStarterFile, starterVersion } from '@forewarn/registry';
import type { Queries } from '@forewarn/store';

type Given = Record<string, unknown>;

/** What counts as a failure on the monitor does so in its training too. */
function labelsOf({ entryServices, sloLatency, sloErrorRatio }: StoredSettings): Given {
  const slo = {
    ...(sloLatency && { latency: sloLatency }),
    ...(sloErrorRatio && { errorRatio: sloErrorRatio }),
  };
  return { labels: { ...(entryServices.length > 0 && { entryService: entryServices }), slo } };
}

const isSameKind = (given: Given, { config }: ModelVersion): boolean =>
  ['model', 'preset'].every((key) => (given[key] ?? config[key]) === config[key]);

const keepsShape = (given: Given, { config }: ModelVersion): boolean =>
  changedShape(resolveConfig(mergeConfig(config, given)), resolveConfig(config)) === undefined;

/** The parent of an imported version is not on this server, and nor is the starter of an earlier release. */
async function parentFor(db: Queries, production: ModelVersion): Promise<unknown> {
  const { parent } = production.config;
  if (!parent || (await isStarterFile(parent))) return parent;
  const isRegistered = await db.modelVersion.count({ where: { artifact: String(parent) } });
  return isRegistered ? parent : production.artifact;
}

/**
 * Production's config, or with no production the starter's, to fine-tune it. Another kind of model
 * takes over only how the telemetry is read and labelled.
 */
export async function configFor(
  db: Queries,
  modelName: string,
  settings: StoredSettings,
  requested: Given = {},
  incidents: number,
): Promise<Config> {
  const given = mergeConfig(labelsOf(settings), requested) as Given;
  const production = await findProductionVersion(db, modelName);
  if (!production || (await isStarterFile(production.artifact))) {
    const starter = await starterVersion();
    const isFineTuning =
      isSameKind(given, starter) && given.parent !== null && keepsShape(given, starter);
    return isFineTuning
      ? fineTuningConfig(starter.config, starter.artifact, given)
      : resolveConfig({ ...(incidents < MIN_INCIDENTS && { model: 'anomaly' }), ...given });
  }
  const { config } = production;
  const { labels, window } = config;
  // Each kind of model has its own, and only LTFP can be pooled.
  const { normalisation: _, ...features } = config.features as Given;
  const base = isSameKind(given, production)
    ? { ...config, parent: await parentFor(db, production) }
    : { labels, window, features };
  return resolveConfig(mergeConfig(base, given));
}
