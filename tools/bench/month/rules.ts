// The alert rules that a team would have without Forewarn.
import type { AlarmState, Evidence, Forecast } from '@forewarn/contracts';
import type { History } from '@forewarn/simulator';
import { servicesOf, type Recording } from '@forewarn/telemetry';
import { cumsum } from 'd3-array';

/** What a model or a set of rules says at one time. */
export interface Decision {
  timeSeconds: number;
  state: AlarmState;
  suspect?: string;
  forecast?: Forecast;
  evidence?: Evidence;
}

const MINUTE = 60;
const HOUR = 3600;
const DAY = 86_400;

const valuesOf = ({ series }: Recording, service: string, kind: string): Float32Array | undefined =>
  series.find((s) => s.service === service && s.kind === kind)?.values;

const FOR_SECONDS = 5 * MINUTE;
const WARNING = { memoryShare: 0.9, errorRatio: 0.05, shareOfSloLatency: 2 / 3 };

/**
 * Pages when the entry service is past its SLO. Warns when it is at two thirds of its latency
 * limit, or any service is short of memory or fails requests. Each must hold for five minutes.
 */
export function thresholdRules({ recording, slo, entryServices }: History): Decision[] {
  const decisions = Array.from(recording.times, (timeSeconds): Decision => ({
    timeSeconds,
    state: 'ok',
  }));
  const forRows = Math.ceil(FOR_SECONDS / recording.stepSeconds);
  function rule(
    state: AlarmState,
    service: string,
    limit: number,
    kind: string,
    per?: string,
  ): void {
    const values = valuesOf(recording, service, kind);
    const divisors = per ? valuesOf(recording, service, per) : undefined;
    let held = 0;
    for (const [row, value] of values?.entries() ?? []) {
      held = value / (divisors?.[row] ?? 1) > limit ? held + 1 : 0;
      if (held < forRows) continue;
      decisions[row]!.state = state;
      decisions[row]!.suspect ??= service;
    }
  }
  // The first rule to fire names the suspect, and the last sets the state.
  const entry = entryServices[0]!;
  const services = servicesOf(recording.series);
  for (const service of services) rule('warning', service, WARNING.memoryShare, 'mem', 'mem-limit');
  for (const service of services) rule('warning', service, WARNING.errorRatio, 'error', 'workload');
  rule('warning', entry, WARNING.shareOfSloLatency * slo.latencyP90Seconds, 'latency-90');
  rule('critical', entry, slo.latencyP90Seconds, 'latency-90');
  rule('critical', entry, slo.errorRatio, 'error', 'workload');
  return decisions;
}

/** The multiwindow, multi-burn-rate alerts of Google's Site Reliability Workbook. */
const BURN_RATES = [
  { state: 'critical', rate: 14.4, windows: [HOUR, 5 * MINUTE] },
  { state: 'critical', rate: 6, windows: [6 * HOUR, 30 * MINUTE] },
  { state: 'warning', rate: 1, windows: [3 * DAY, 6 * HOUR] },
] as const;
const LEAST_BUDGET = 0.001;

/** By the log-logistic distribution that has these two quantiles. */
const shareSlowerThan = (limit: number, p50: number, p90: number): number =>
  1 / (1 + 9 ** (Math.log(limit / p50) / Math.log(p90 / p50)));

/**
 * A request is bad if it fails, or is slower than the SLO's latency. The budget is twice the share
 * of bad requests on the first day, so that the objective is one that the system can meet.
 */
export function burnRateRules({ recording, slo, entryServices }: History): Decision[] {
  const [workload, errors, p50, p90] = ['workload', 'error', 'latency-50', 'latency-90'].map(
    (kind) => valuesOf(recording, entryServices[0]!, kind),
  );
  const all = cumsum(workload!);
  const bad = cumsum(workload!, (requests, row) => {
    const slow = shareSlowerThan(slo.latencyP90Seconds, p50![row]!, p90![row]!) || 0;
    return errors![row]! + slow * (requests - errors![row]!);
  });
  const rowsIn = (seconds: number): number => Math.ceil(seconds / recording.stepSeconds);
  function badShare(row: number, seconds: number): number {
    const before = row - rowsIn(seconds);
    return (bad[row]! - (bad[before] ?? 0)) / (all[row]! - (all[before] ?? 0));
  }
  const budget = Math.max(LEAST_BUDGET, 2 * badShare(rowsIn(DAY) - 1, DAY));
  return Array.from(recording.times, (timeSeconds, row) => ({
    timeSeconds,
    state:
      BURN_RATES.find(({ rate, windows }) =>
        windows.every((seconds) => badShare(row, seconds) > rate * budget),
      )?.state ?? 'ok',
  }));
}
