import { InputError, type Config } from '@forewarn/contracts';
import { FLOORS } from '@forewarn/models';
import { max, mean, median, min, rollup, sum } from 'd3-array';
import { alarmTiming, type Calibration } from './alarm-policy.ts';
import type { Observed, ObservedCase } from './observe.ts';
import { faultSignal, fitRisk, riskLogit } from './risk.ts';

/** An alarm that stays on counts against the budget again this often. */
const REPEAT_SECONDS = 120;
/** With fewer alarms than this allowed in the healthy time at hand, counting them is mostly luck. */
const MIN_COUNTABLE_ALARMS = 5;
/** The tail is the highest peaks. Among thousands, a quarter would be ordinary noise, which falls off faster. */
const TAIL = { share: 0.25, most: 25 };

/** With no stated budget: as strict as leaves `expected` alarms in the healthy time to measure it by. */
const AUTOMATIC_PER_DAY = {
  warning: { most: 12, least: 1, expected: 1.5 },
  critical: { most: 2, least: 0.5, expected: 1 },
};

/** With this much healthy time, a fitted threshold is trusted as much as the usual one. */
const EVEN_TRUST_DAYS = 4 / 24;
/** The fault logit at which the default network has few false alarms and misses little. */
const USUAL_WARNING = 5;
/** Going further below the usual level buys almost no lead, and a quiet day or two cannot show it to be safe. */
const LEAST_SHARE = 0.6;
/** A briefly trained network never gets that high, so it is held to this share of its faults' peaks. */
const REACHABLE_SHARE = 0.75;
/** A warning clears this share of the way from its threshold down to a typical healthy peak. */
const CLEAR_SHARE = 0.25;

/** Fits `risk`, and sets each threshold so that healthy time like the cases' stays within its daily budget. */
export function calibrate(
  cases: ObservedCase[],
  config: Config,
  strideSeconds: number,
): Calibration {
  const floors = FLOORS[config.model];
  const timing = alarmTiming(config, strideSeconds);
  const healthy = cases.map((c) =>
    decided(c).filter((o) => o.timeSeconds < (c.incident?.healthyUntilSeconds ?? Infinity)),
  );
  const healthyDays = (sum(healthy, (stretch) => stretch.length) * strideSeconds) / 86_400;
  const learnedFaults = config.model === 'ltfp' && config.training.objective === 'faults';
  const riskModel = learnedFaults
    ? fitRisk(cases, config.labels.horizonSeconds, strideSeconds)
    : null;

  const peaksOf = (level: (observed: Observed) => number, persist: number): number[] =>
    blockPeaks(
      healthy.map((stretch) => stretch.map(level)),
      persist,
      Math.ceil(REPEAT_SECONDS / strideSeconds),
    );

  function threshold(
    level: keyof typeof AUTOMATIC_PER_DAY,
    peaks: number[],
    statedPerDay: number | null,
    usual: number,
  ): number {
    const { most, least, expected } = AUTOMATIC_PER_DAY[level];
    const perDay = statedPerDay ?? Math.min(most, Math.max(least, expected / healthyDays));
    const fitted = Math.max(floors[level], levelExceeded(peaks, perDay * healthyDays));
    if (statedPerDay !== null || !learnedFaults) return fitted;
    // In an hour or two, one odd minute decides the fit. Three are no accident.
    const trust = healthyDays / (healthyDays + EVEN_TRUST_DAYS);
    const thirdHighest = peaks.toSorted((a, b) => b - a)[2] ?? -Infinity;
    const blended = usual + trust * (fitted - usual);
    return Math.max(floors[level], LEAST_SHARE * usual, thirdHighest, blended);
  }

  const faultPeaks = peaksOf((o) => faultSignal(riskModel, o), timing.persist.warning);
  const reached = median(cases, (c) =>
    c.incident ? max(decided(c), (o) => o.signals.faultLogit) : undefined,
  );
  const warning = threshold(
    'warning',
    faultPeaks,
    config.alarm.warningsPerDay,
    Math.min(USUAL_WARNING, REACHABLE_SHARE * (reached ?? Infinity)),
  );
  const critical = threshold(
    'critical',
    peaksOf((o) => riskLogit(riskModel, o) ?? floors.critical, timing.persist.critical),
    config.alarm.criticalsPerDay,
    floors.critical,
  );
  const clear = warning - CLEAR_SHARE * Math.max(0, warning - median(faultPeaks)!);
  return { thresholds: { warning, clear, critical }, riskModel };
}

const decided = ({ observations }: ObservedCase): Observed[] =>
  observations.filter((observation) => 'signals' in observation);

/** One alarm counts per block, and it fires if the signal stays above the threshold long enough. */
function blockPeaks(stretches: number[][], persist: number, blockLength: number): number[] {
  const peaks = stretches.flatMap((levels) => {
    const sustained = levels.slice(persist - 1).map((_, i) => min(levels.slice(i, i + persist))!);
    return [
      ...rollup(
        sustained,
        (block) => max(block)!,
        (_, i) => Math.floor(i / blockLength),
      ).values(),
    ];
  });
  if (peaks.length === 0)
    throw new InputError(
      'The validation cases have no healthy time to set thresholds on. Record more before each incident, or add healthy cases.',
    );
  return peaks;
}

/** The level that `allowed` of as many new peaks would exceed: counted, or from an exponential tail. */
export function levelExceeded(peaks: number[], allowed: number): number {
  const sorted = peaks.toSorted((a, b) => b - a);
  const tail = Math.min(TAIL.most, Math.ceil(TAIL.share * (sorted.length - 1)));
  // New peaks are expected to pass the k-th highest of these k times.
  if (allowed >= Math.min(MIN_COUNTABLE_ALARMS, tail))
    return sorted[Math.max(0, Math.floor(allowed) - 1)] ?? -Infinity;
  const base = sorted[tail]!;
  return (
    base + mean(sorted.slice(0, tail), (peak) => peak - base)! * Math.log((tail + 1) / allowed)
  );
}
