import { capabilitiesOf, InputError, type Config } from '@forewarn/contracts';
import { planSampling, type SamplingPlan } from '@forewarn/features';
import { servicesOf } from '@forewarn/telemetry';
import { median } from 'd3-array';
import { hasFailure, isForFitting, type Case, type Dependency } from './case.ts';
import { healthySeconds, secondsForFolds } from './cut.ts';
import { distinctCalls } from './dependencies-file.ts';
import { findEntry, type Entry } from './entry.ts';
import { failureFinder } from './label.ts';
import type { DatasetFiles } from './read.ts';
import { capCases, MIN_INCIDENTS, splitCases } from './split.ts';
import { ONLY_SYSTEM, qualified, qualifiedCalls } from './systems.ts';

export interface Dataset {
  cases: Case[];
  /** With their traced calls added. */
  systems: (DatasetFiles['systems'][number] & { entry: Entry })[];
  /** These two are of all systems, whose names they bear if there are several. */
  dependencies: Dependency[];
  entry: Entry;
  plan: SamplingPlan;
}

/** Gives each case that is used its role. */
export function assignRoles(files: DatasetFiles, config: Config): Case[] {
  const cases = capCases(files.cases, config.split);
  const roles = splitCases(
    cases.map((c) => ({ name: c.name, hasIncident: c.incident !== null })),
    config.split,
    capabilitiesOf(config).learnsFrom === 'healthy time' || cases.every((c) => !c.incident),
  );
  return cases.map((c, i) => ({ ...c, ...roles[i]! }));
}

/** Splits the cases, then settles the known calls, the entry services, the step and each failure time. */
export function labelDataset(
  files: DatasetFiles,
  config: Config,
  needsOutcomes?: boolean,
): Dataset {
  const cases = assignRoles(files, config);
  const stated = config.labels.entryService;
  const systems = files.systems.map(({ name, mapping, ...given }) => {
    const own = cases.filter((c) => c.system === name);
    const fitting = own.filter(isForFitting);
    const recordings = fitting.map((c) => c.recording);
    const dependencies = distinctCalls([
      ...given.dependencies,
      ...recordings.flatMap((recording) => recording.calls ?? []),
    ]);
    const wanted = name === ONLY_SYSTEM ? stated : namedIn(name, own, stated);
    const entry = findEntry(wanted, recordings, dependencies);
    const findFailure = failureFinder(config, entry.services, fitting, needsOutcomes);
    for (const c of own) c.incident = findFailure(c);
    return { name, mapping, dependencies, entry };
  });
  const stray = stated.find((service) => !hasService(files, service));
  if (stray && systems.length > 1)
    throw new InputError(
      `labels.entryService: "${stray}" has no telemetry in any of ${systems.map(({ name }) => name).join(', ')}.`,
    );
  return {
    cases,
    systems,
    dependencies: systems.flatMap(({ name, dependencies }) => qualifiedCalls(name, dependencies)),
    entry: {
      services: systems.flatMap(({ name, entry }) => entry.services.map((s) => qualified(name, s))),
      from: systems.find(({ entry }) => entry.from !== 'none')?.entry.from ?? 'none',
    },
    plan: planSampling(
      config,
      median(cases.filter(isForFitting), (c) => c.recording.stepSeconds) ?? 0,
    ),
  };
}

/** The services of one system's cases that are among `names`, as `service` or `system/service`. */
const namedIn = (system: string, cases: Pick<Case, 'recording'>[], names: string[]): string[] =>
  servicesOf(cases.flatMap((c) => c.recording.series)).filter(
    (service) => names.includes(service) || names.includes(qualified(system, service)),
  );

export const hasService = ({ cases }: DatasetFiles, name: string): boolean =>
  cases.some((c) => namedIn(c.system, [c], [name]).length > 0);

export function requireEnoughCases({ cases, skipped }: DatasetFiles, config: Config): void {
  const [first] = skipped;
  const skips = first
    ? ` Skipped cases: ${skipped.length}, such as "${first.case}": ${first.text}.`
    : '';
  if (config.parent) {
    if (cases.length > 0) return;
    throw new InputError(`Fine-tuning needs at least one case, healthy or not.${skips}`);
  }
  if (capabilitiesOf(config).learnsFrom === 'healthy time') {
    if (cases.length >= config.split.folds) return;
    const seconds = secondsForFolds(
      config,
      config.split.folds,
      cases[0]?.recording.stepSeconds ?? 0,
    );
    throw new InputError(
      `Training needs ${config.split.folds} cases, or one with ${Math.ceil(seconds / 60)} minutes of healthy telemetry to cut them from, ` +
        `so that thresholds are set on time that the weights never saw. The longest has ${Math.floor(Math.max(0, ...cases.map(healthySeconds)) / 60)}. Record more.${skips}`,
    );
  }
  const incidents = cases.filter((c) => c.incident).length;
  if (incidents >= MIN_INCIDENTS) return;
  throw new InputError(
    `Training needs at least ${MIN_INCIDENTS} incidents, and this dataset has ${incidents}. ` +
      'List them in incidents.csv, or put an inject_time.txt in each case. ' +
      `With fewer, fine-tune the starter, with --from starter. To learn from healthy telemetry alone, set model=anomaly.${skips}`,
  );
}

export function requireFailures(cases: Pick<Case, 'role' | 'incident'>[], config: Config): void {
  const failing = cases.some((c) => isForFitting(c) && hasFailure(c));
  if (
    capabilitiesOf(config).learnsFrom === 'incidents' &&
    config.training.objective === 'failures' &&
    !failing
  )
    throw new InputError(
      'No training case has a failure, and training.objective=failures learns from those alone. Give failure times, state labels.slo, or use the default preset.',
    );
}
