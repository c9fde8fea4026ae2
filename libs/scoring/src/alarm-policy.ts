import type { Config, Forecast, Prediction } from '@forewarn/contracts';
import { sigmoid } from '@forewarn/models';
import { formatTime } from '@forewarn/telemetry';
import { z } from 'zod';
import { isPaging, type Alarm } from './alarm.ts';
import { budgetStep, initialBudgetState, type BudgetState } from './budget.ts';
import { faultFollower, type FaultSetting } from './faults.ts';
import type { Observation, Observed } from './observe.ts';
import { faultSignal, riskLogit, riskModelSchema } from './risk.ts';
import type { Outlook } from './rules/forecast.ts';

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
  criticalHold: number;
  /** The SLO is breached when `sloViolations` of the last `sloSamples` decisions violate it. */
  sloSamples: number;
  sloViolations: number;
  /** The stated budget, if there is one. */
  warningsPerDay: number | null;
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
    criticalHold: Math.ceil(alarm.criticalHoldSeconds / strideSeconds),
    sloSamples: rule.samples * decisions(rule.sampleSeconds),
    sloViolations: rule.violations * decisions(rule.sampleSeconds),
    warningsPerDay: alarm.warningsPerDay,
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
  /** The latches say what the model sees. An alarm also stays on while it cannot see. */
  alarm?: Alarm;
  budget: BudgetState;
}

export const initialPolicyState = (): PolicyState => ({
  warning: { on: false, against: 0 },
  critical: { on: false, against: 0 },
  violations: [],
  budget: initialBudgetState(),
});

export const rounded = (value: number): number => Number(value.toPrecision(4));

const forecastOf = (
  { service, kind, limit, leftSeconds }: Outlook,
  timeSeconds: number,
): Forecast => ({
  service,
  kind,
  limit,
  time: formatTime(timeSeconds + Math.round(leftSeconds)),
});

/** Advances `state` in place by one decision. */
export type PolicyStep = (state: PolicyState, observation: Observation) => Prediction;

export function policyStep(setting: Calibration & FaultSetting, timing: AlarmTiming): PolicyStep {
  const { thresholds, riskModel, scoring } = setting;
  const faults = faultFollower(setting, timing);
  const { strideSeconds } = setting.features.plan;
  const followBudget = budgetStep(
    thresholds.warning,
    timing.warningsPerDay,
    strideSeconds,
    scoring.budget,
  );

  function stepLatch(latch: Latch, above: boolean, persist: number): boolean {
    latch.against = above === latch.on ? 0 : latch.against + 1;
    if (latch.against >= (latch.on ? timing.clear : persist))
      Object.assign(latch, { on: above, against: 0 });
    return latch.on;
  }

  /** The suspect comes first, with no less than the score of any service that the model puts before it. */
  function rankingOf(
    { signals, timeSeconds }: Observed,
    alarm: Alarm | undefined,
  ): Prediction['ranking'] {
    let { ranking } = signals;
    const lead = alarm?.faults[0];
    if (lead) {
      const { service } = lead;
      const score = Math.max(
        ranking[0]!.score,
        faults.isHidden(lead, timeSeconds) ? lead.score : 0,
      );
      ranking = [{ service, score }, ...ranking.filter((other) => other.service !== service)];
    }
    return ranking
      .slice(0, scoring.ranking.listed)
      .map(({ service, score }) => ({ service, score: rounded(score) }));
  }

  return (state, observation) => {
    const { timeSeconds, missing } = observation;
    const time = formatTime(timeSeconds);
    const unknown = (reason: string): Prediction => ({
      time,
      state: 'unknown',
      reason,
      risk: null,
      ranking: [],
    });
    // A gap looks calm to a model, so during an alarm it decides nothing.
    if (state.alarm && ('reason' in observation || observation.emptyRow))
      return unknown('reason' in observation ? observation.reason : 'silent telemetry');
    state.violations = [...state.violations, observation.violating].slice(-timing.sloSamples);
    if ('reason' in observation) {
      const { warning, critical } = initialPolicyState();
      Object.assign(state, { warning, critical });
      return unknown(observation.reason);
    }

    const logit = riskLogit(riskModel, observation, scoring.risk);
    const signal = faultSignal(riskModel, observation, scoring.risk);
    const { outlook, emergency, limitChance = 0 } = observation.signals;
    const shift = state.budget.shift * thresholds.warning;
    const isRisky = emergency !== undefined || (logit ?? -Infinity) > thresholds.critical;
    const staysRisky =
      state.critical.on && (logit ?? -Infinity) > thresholds.critical - scoring.risk.clearLogits;
    const wasHeld = state.alarm?.faults.some((fault) => fault.inherited || fault.heldSeconds > 0);
    const faultLevel =
      shift + (state.warning.on || wasHeld ? thresholds.clear : thresholds.warning);
    const faulty = stepLatch(state.warning, signal > faultLevel, timing.persist.warning);
    const failing = stepLatch(state.critical, isRisky || staysRisky, timing.persist.critical);
    const breached = state.violations.filter(Boolean).length >= timing.sloViolations;
    const alarm = (state.alarm = faults.step(state.alarm, observation, {
      isAlarm: faulty || breached,
      // A predicted failure needs a fault, so every such page is also within the warning budget.
      isCritical: breached || (faulty && failing),
      wouldWarn: signal > shift + thresholds.warning || (breached && observation.violating),
      wouldPage: isRisky || (breached && observation.violating),
    }));
    const isCritical = Boolean(alarm?.faults.some(isPaging));
    followBudget(state.budget, { timeSeconds, signal, isAlarm: Boolean(alarm), isCritical });
    if (observation.mostMetricsMissing && !faulty && !breached)
      return { ...unknown('most metrics missing'), missing };

    const ruled = emergency === 'traffic stopped' ? 1 : limitChance;
    let risk = logit === null ? null : rounded(Math.max(ruled, sigmoid(logit)));
    if (risk !== null && alarm?.faults.some((fault) => faults.isHidden(fault, timeSeconds)))
      risk = Math.max(risk, alarm.risk ?? 0);
    else if (alarm) alarm.risk = risk;
    const unseenSeconds = (alarm && observation.unseen?.get(alarm.faults[0]!.service)) ?? 0;
    const reason = breached
      ? 'SLO breached'
      : (isCritical && emergency) || (unseenSeconds > scoring.silence.seconds && 'suspect silent');
    return {
      time,
      state: !alarm ? 'ok' : isCritical ? 'critical' : 'warning',
      ...(reason && { reason }),
      ...(missing && { missing }),
      risk,
      ranking: rankingOf(observation, alarm),
      ...(outlook && { forecast: forecastOf(outlook, timeSeconds) }),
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
