import { capabilitiesOf, DEFAULT_SCORING, InputError, type Config } from '@forewarn/contracts';
import { listSome, servicesOf } from '@forewarn/telemetry';
import { least } from 'd3-array';
import { ownPart, type Incident } from './case.ts';
import type { Piece } from './cut.ts';
import {
  findBreach,
  fitLimits,
  hasHidingGap,
  indicatorsOf,
  type TimedIndicators,
} from './failure-rule.ts';
import { isStated, type Limits } from './indicators.ts';
import { estimateOnset } from './onset.ts';

/** The incident as far as the user's label gives it, with an estimate for a missing start. */
export function incidentOf({ name, recording, label }: Piece, config: Config): Incident | null {
  if (!label) return null;
  const { startSeconds, failureSeconds, endSeconds, service, fault, origin } = label;
  const services = servicesOf(recording.series);
  if (service !== null && !services.includes(service))
    throw new InputError(
      `${origin} names the service "${service}", which has no telemetry in case "${name}". Its services are ${listSome(services)}.`,
    );
  // The onset decides what a label-free model learns from, so there the service has no part in it.
  const suspect = capabilitiesOf(config).learnsFrom === 'healthy time' ? null : service;
  const onset =
    startSeconds === null
      ? estimateOnset(recording, failureSeconds!, suspect, config.labels.horizonSeconds)
      : { startSeconds, healthyUntilSeconds: startSeconds };
  return {
    ...onset,
    startEstimated: startSeconds === null,
    failureSeconds,
    failureFrom: failureSeconds === null ? null : 'labels',
    firstViolationSeconds: null,
    ...(endSeconds !== null && { endSeconds }),
    service,
    fault,
  };
}

type Labelled = Pick<Piece, 'name' | 'recording' | 'history'> & { incident: Incident | null };

/**
 * Returns a function that fills in a case's missing failure time from the stated SLO or the paper's
 * rule. Pooled limits are fitted on `training` alone. A failure that cannot be found is refused if the
 * risk has to be learned from these cases alone, and otherwise stays unknown.
 */
export function failureFinder(
  config: Config,
  entryServices: string[],
  training: Labelled[],
  needsOutcomes: boolean = capabilitiesOf(config).predictsRisk && !config.parent,
): (labelled: Labelled) => Incident | null {
  const { labels } = config;
  const healthyRows = ({ recording, incident }: Labelled, service: string): TimedIndicators[] =>
    indicatorsOf(recording, service).filter(
      (row) => row.timeSeconds < (incident?.healthyUntilSeconds ?? Infinity),
    );
  const stated = isStated(labels.slo);
  const pooled = entryServices.map((service) =>
    !stated && labels.rule.thresholds === 'pooled'
      ? fitLimits(
          training.flatMap((c) => healthyRows({ ...c, recording: ownPart(c) }, service)),
          DEFAULT_SCORING.limits,
        )
      : undefined,
  );

  return (labelled) => {
    const { name, recording, incident } = labelled;
    if (incident && labels.failureFrom === 'start')
      return { ...incident, failureSeconds: incident.startSeconds, failureFrom: 'start' };
    if (!incident || incident.failureSeconds !== null || labels.failureFrom === 'labels')
      return incident;
    const remedy = 'or give failure times in incidents.csv and set labels.failureFrom=labels';
    if (entryServices.length === 0 && needsOutcomes)
      throw new InputError(
        `Case "${name}" has no failure time, and it is not plain which service users call. Set labels.entryService, ${remedy}.`,
      );
    const measured = entryServices
      .map((service, i) => {
        const limits: Limits = stated
          ? labels.slo
          : (pooled[i] ?? fitLimits(healthyRows(labelled, service), DEFAULT_SCORING.limits));
        return { limits, rows: indicatorsOf(recording, service) };
      })
      .filter(({ limits, rows }) =>
        (['latency', 'errorRatio'] as const).some(
          (key) => limits[key] !== null && rows.some((row) => !Number.isNaN(row[key])),
        ),
      );
    if (measured.length === 0 && needsOutcomes)
      throw new InputError(
        `Case "${name}" has no latency or error ratio for ${entryServices.join(' or ')} to find its failure from. Add <service>_latency, or <service>_workload and <service>_error, or its traces, ${remedy}.`,
      );
    const rule = {
      ...labels.rule,
      sampleSeconds: Math.max(labels.rule.sampleSeconds, recording.stepSeconds),
    };
    const verdicts = measured.map(({ rows, limits }) =>
      findBreach(rows, incident.startSeconds, limits, rule),
    );
    const breach = least(
      verdicts.filter((verdict) => typeof verdict === 'object'),
      (b) => b.failureSeconds,
    );
    if (breach) return { ...incident, ...breach, failureFrom: stated ? 'slo' : 'rule' };
    // A fault that was recorded up to its recovery has done all that it will.
    const isOver =
      (incident.endSeconds ?? Infinity) <= recording.times.at(-1)! + rule.sampleSeconds;
    const untilSeconds = Math.min(incident.endSeconds ?? Infinity, recording.times.at(-1)!);
    const hasGap = measured.some(({ rows, limits }) =>
      hasHidingGap(rows, incident.startSeconds, untilSeconds, limits, rule),
    );
    const isKnown = measured.length > 0 && !hasGap && (isOver || !verdicts.includes('undecided'));
    return isKnown ? incident : { ...incident, outcomeUnknown: true };
  };
}
