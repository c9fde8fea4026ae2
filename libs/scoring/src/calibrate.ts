import { InputError, learnsFaults, type Config, type Scoring } from '@forewarn/contracts';
import { max, mean, median, min, rollup, sum } from 'd3-array';
import { alarmTiming, type Calibration } from './alarm-policy.ts';
import type { Observed, ObservedCase } from './observe.ts';
import { faultSignal, fitRisk, riskLogit } from './risk.ts';

/** Fits `risk`, and sets each threshold so that healthy time like the cases' stays within its daily budget. */
export function calibrate(
  cases: ObservedCase[],
  config: Config,
  strideSeconds: number,
  scoring: Scoring,
): Calibration {
  const { floors, calibration: rule } = scoring;
  const automaticPerDay = {
    warning: {
      most: rule.maxWarningsPerDay,
      least: rule.minWarningsPerDay,
      expected: rule.expectedWarnings,
    },
    critical: {
      most: rule.maxCriticalsPerDay,
      least: rule.minCriticalsPerDay,
      expected: rule.expectedCriticals,
    },
  };
  const timing = alarmTiming(config, strideSeconds);
  const healthy = cases.map((c) =>
    decided(c).filter((o) => o.timeSeconds < (c.incident?.healthyUntilSeconds ?? Infinity)),
  );
  const healthyDays = (sum(healthy, (stretch) => stretch.length) * strideSeconds) / 86_400;
  const learnedFaults = learnsFaults(config);
  const riskModel = learnedFaults
    ? fitRisk(cases, config.labels.horizonSeconds, strideSeconds, scoring)
    : null;

  const peaksOf = (level: (observed: Observed) => number, persist: number): number[] =>
    blockPeaks(
      healthy.map((stretch) => stretch.map(level)),
      persist,
      Math.ceil(rule.repeatSeconds / strideSeconds),
    );

  function threshold(
    level: keyof Scoring['floors'],
    peaks: number[],
    statedPerDay: number | null,
    usual: number,
  ): number {
    const { most, least, expected } = automaticPerDay[level];
    const perDay = statedPerDay ?? Math.min(most, Math.max(least, expected / healthyDays));
    const fitted = Math.max(floors[level], levelExceeded(peaks, perDay * healthyDays, rule));
    if (statedPerDay !== null || !learnedFaults) return fitted;
    const trust = healthyDays / (healthyDays + rule.evenTrustHours / 24);
    const recurring = peaks.toSorted((a, b) => b - a)[rule.recurringPeaks - 1] ?? -Infinity;
    const blended = usual + trust * (fitted - usual);
    return Math.max(floors[level], rule.minUsualShare * usual, recurring, blended);
  }

  const faultPeaks = peaksOf(
    (o) => faultSignal(riskModel, o, scoring.risk),
    timing.persist.warning,
  );
  const reached = median(cases, (c) =>
    c.incident ? max(decided(c), (o) => o.signals.faultLogit) : undefined,
  );
  const warning = threshold(
    'warning',
    faultPeaks,
    config.alarm.warningsPerDay,
    Math.min(rule.usualWarning, rule.reachableShare * (reached ?? Infinity)),
  );
  const critical = threshold(
    'critical',
    peaksOf(
      (o) => riskLogit(riskModel, o, scoring.risk) ?? floors.critical,
      timing.persist.critical,
    ),
    config.alarm.criticalsPerDay,
    floors.critical,
  );
  const clear = warning - rule.clearShare * Math.max(0, warning - median(faultPeaks)!);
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
export function levelExceeded(
  peaks: number[],
  allowed: number,
  rule: Scoring['calibration'],
): number {
  const sorted = peaks.toSorted((a, b) => b - a);
  const tail = Math.min(rule.maxTailPeaks, Math.ceil(rule.tailShare * (sorted.length - 1)));
  // New peaks are expected to pass the k-th highest of these k times.
  if (allowed >= Math.min(rule.minCountableAlarms, tail))
    return sorted[Math.max(0, Math.floor(allowed) - 1)] ?? -Infinity;
  const base = sorted[tail]!;
  return (
    base + mean(sorted.slice(0, tail), (peak) => peak - base)! * Math.log((tail + 1) / allowed)
  );
}
