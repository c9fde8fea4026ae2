import type { Config, Prediction, Scoring } from '@forewarn/contracts';
import { sigmoid } from '@forewarn/models';
import { formatTime } from '@forewarn/telemetry';
import { z } from 'zod';
import type { Observation } from './observe.ts';
import { faultSignal, riskLogit, riskModelSchema } from './risk.ts';

export const calibrationSchema = z.object({
  /** The fault signal raises a warning above `warning` and keeps it above `clear`. `critical` is a logit of risk. */
  thresholds: z.object({ warning: z.number(), clear: z.number(), critical: z.number() }),
  riskModel: riskModelSchema.nullable(),
});
export type Calibration = z.output<typeof calibrationSchema>;

/** The policy's durations as counts of decisions. */
export interface AlarmTiming {
  persist: { warning: number; critical: number };
  clear: number;
  /** The SLO is breached when `sloViolations` of the last `sloSamples` decisions violate it. */
  sloSamples: number;
  sloViolations: number;
}

export function alarmTiming(
  { alarm, labels: { rule } }: Config,
  strideSeconds: number,
): AlarmTiming {
  const decisions = (seconds: number): number => Math.max(1, Math.ceil(seconds / strideSeconds));
  return {
    persist: {
      warning: decisions(alarm.persistSeconds),
      critical: decisions(alarm.criticalPersistSeconds),
    },
    clear: decisions(alarm.clearSeconds),
    sloSamples: rule.samples * decisions(rule.sampleSeconds),
    sloViolations: rule.violations * decisions(rule.sampleSeconds),
  };
}

interface Latch {
  on: boolean;
  /** Decisions in a row that have disagreed with `on`. */
  against: number;
}

/** Plain data, which can be saved after any decision and resumed. */
export interface PolicyState {
  warning: Latch;
  critical: Latch;
  violations: boolean[];
}

export const initialPolicyState = (): PolicyState => ({
  warning: { on: false, against: 0 },
  critical: { on: false, against: 0 },
  violations: [],
});

export const rounded = (value: number): number => Number(value.toPrecision(4));

/** Advances `state` in place by one decision. */
export type PolicyStep = (state: PolicyState, observation: Observation) => Prediction;

export function policyStep(
  { thresholds, riskModel, scoring }: Calibration & { scoring: Scoring },
  timing: AlarmTiming,
): PolicyStep {
  function stepLatch(latch: Latch, above: boolean, persist: number): boolean {
    latch.against = above === latch.on ? 0 : latch.against + 1;
    if (latch.against >= (latch.on ? timing.clear : persist))
      Object.assign(latch, { on: above, against: 0 });
    return latch.on;
  }

  return (state, observation) => {
    const time = formatTime(observation.timeSeconds);
    state.violations = [...state.violations, observation.violating].slice(-timing.sloSamples);
    if ('reason' in observation) {
      const { warning, critical } = initialPolicyState();
      Object.assign(state, { warning, critical });
      return { time, state: 'unknown', reason: observation.reason, risk: null, ranking: [] };
    }
    // A gap looks calm to a model, and would clear the alarm before it counts as silence.
    if (observation.emptyRow && state.warning.on)
      return { time, state: 'unknown', reason: 'silent telemetry', risk: null, ranking: [] };
    const { ranking } = observation.signals;
    const risk = riskLogit(riskModel, observation, scoring.risk);
    const faultLevel = state.warning.on ? thresholds.clear : thresholds.warning;
    const faulty = stepLatch(
      state.warning,
      faultSignal(riskModel, observation, scoring.risk) > faultLevel,
      timing.persist.warning,
    );
    const failing = stepLatch(
      state.critical,
      (risk ?? -Infinity) > thresholds.critical,
      timing.persist.critical,
    );
    const breached = state.violations.filter(Boolean).length >= timing.sloViolations;
    const { missing, mostMetricsMissing } = observation;
    if (mostMetricsMissing && !faulty && !breached)
      return {
        time,
        state: 'unknown',
        reason: 'most metrics missing',
        missing,
        risk: null,
        ranking: [],
      };
    return {
      time,
      // A predicted failure needs a fault, so every such page is also within the warning budget.
      state: breached || (faulty && failing) ? 'critical' : faulty ? 'warning' : 'ok',
      ...(breached && { reason: 'SLO breached' }),
      ...(missing && { missing }),
      risk: risk === null ? null : rounded(sigmoid(risk)),
      ranking: ranking
        .slice(0, scoring.ranking.listed)
        .map(({ service, score }) => ({ service, score: rounded(score) })),
    };
  };
}

export function* applyPolicy(
  step: PolicyStep,
  observations: Iterable<Observation>,
): Generator<Prediction> {
  const state = initialPolicyState();
  for (const observation of observations) yield step(state, observation);
}
