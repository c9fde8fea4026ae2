import { capabilitiesOf, InputError, type Config } from '@forewarn/contracts';
import {
  healthyPart,
  isForFitting,
  isStated,
  ownPart,
  type Case,
  type Dataset,
} from '@forewarn/dataset';
import {
  fitExpected,
  fitFeatureSchema,
  marking,
  refitTypical,
  type FeatureSchema,
} from '@forewarn/features';
import {
  countRareLines,
  fitUsualTemplates,
  limitedKind,
  NO_MAPPING,
  type Recording,
} from '@forewarn/telemetry';

/**
 * Fits the features on the training cases, and returns all cases with their rare log lines counted.
 * With a parent's features, only what leaves the network's inputs in their places is fitted again.
 */
export function fitFeatures(
  { entry, plan, systems, ...dataset }: Dataset,
  config: Config,
  parent?: FeatureSchema,
): { cases: Case[]; features: FeatureSchema } {
  const several = systems.length > 1;
  if (several && config.features.normalisation === 'global')
    throw new InputError(
      'features.normalisation=global ties a model to the services of one system, and this dataset has several. Use baseline.',
    );
  // A fault's own messages must stay unusual, however many training incidents show them.
  const usual = new Set([
    ...(parent?.usualTemplates ?? []),
    ...systems.flatMap(({ name }) =>
      fitUsualTemplates(
        dataset.cases.filter((c) => isForFitting(c) && c.system === name).map(healthyPart),
      ),
    ),
  ]);
  const cases = dataset.cases.map((c) => ({ ...c, recording: countRareLines(c.recording, usual) }));
  const fittingOf = (some: Case[]): Recording[] =>
    some
      .filter(isForFitting)
      .map((c) =>
        capabilitiesOf(config).learnsFrom === 'healthy time' ? healthyPart(c) : ownPart(c),
      );
  const fitting = fittingOf(cases);
  const fitted = (): ReturnType<typeof fitFeatureSchema> =>
    fitFeatureSchema(fitting, plan, entry.services, config.features);
  const schema = parent
    ? {
        ...parent,
        // No weight of a pooled model depends on the kinds or the step.
        ...(parent.pooled
          ? { plan, channels: fitted().channels }
          : { channels: refitTypical(parent.channels, fitting) }),
        marked: marking(parent, entry.services),
      }
    : fitted();
  // To a pooled model a limit is no telemetry, and so is never missing.
  const reported = schema.channels.filter(({ kind }) => !(schema.pooled && limitedKind(kind)));
  const expected = fitExpected(fitting, reported);
  const features: FeatureSchema = {
    ...schema,
    expected: several ? { ...expected, services: [] } : expected,
    mapping: several ? NO_MAPPING : systems[0]!.mapping,
    usualTemplates: [...usual],
    systems: (several ? systems : []).map(({ name, mapping }) => {
      const own = fittingOf(cases.filter((c) => c.system === name));
      // One stated SLO means one set of units, and it is checked against the pooled series.
      const channels = isStated(config.labels.slo)
        ? schema.channels
        : refitTypical(schema.channels, own);
      const typical = channels.map((channel) => channel.typical);
      return { name, mapping, typical, expected: fitExpected(own, reported) };
    }),
  };
  return { cases, features };
}
