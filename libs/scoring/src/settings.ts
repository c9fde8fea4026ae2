// What a team may change about a trained model, with no retraining.
import { DEFAULT_SCORING, type Config } from '@forewarn/contracts';
import type { TrainedModel } from './model-file.ts';

/** What is absent or null stays as the model has it. */
export interface Settings {
  slo?: Partial<Config['labels']['slo']> | null;
  warningsPerDay?: number | null;
  criticalsPerDay?: number | null;
}

/** A budget that is stricter by a factor of e raises the warning threshold by this share, and the logit of a page by this. */
const SHIFT = { warningShare: 0.08, criticalLogits: 0.5 };
/** A page needs a risk between these, whatever the budget, since few outages reach 0.95. */
const CRITICAL_LOGITS = { least: 0, most: Math.log(0.9 / 0.1) };

const within = (value: number, least: number, most: number): number =>
  Math.max(least, Math.min(most, value));

/** A new budget moves its threshold at once by a rule of thumb, and the warning's then follows what is seen. */
export function withSettings(model: TrainedModel, settings: Settings): TrainedModel {
  const { config, scoring, thresholds } = model;
  const { slo } = config.labels;
  const warningsPerDay = settings.warningsPerDay ?? config.alarm.warningsPerDay;
  const criticalsPerDay = settings.criticalsPerDay ?? config.alarm.criticalsPerDay;
  const stricter = (before: number, now?: number | null): number =>
    now ? Math.log(before / now) : 0;

  const budget =
    settings.warningsPerDay && !scoring.budget.maxRaise ? DEFAULT_SCORING.budget : scoring.budget;
  const warningShare =
    SHIFT.warningShare *
    stricter(config.alarm.warningsPerDay ?? budget.warningsPerDay, settings.warningsPerDay);
  const shift =
    Math.abs(thresholds.warning) * within(warningShare, -budget.maxLower, budget.maxRaise);
  const critical = within(
    thresholds.critical +
      SHIFT.criticalLogits *
        stricter(
          config.alarm.criticalsPerDay ?? scoring.calibration.minCriticalsPerDay,
          settings.criticalsPerDay,
        ),
    Math.min(thresholds.critical, CRITICAL_LOGITS.least),
    Math.max(thresholds.critical, CRITICAL_LOGITS.most),
  );
  return {
    ...model,
    config: {
      ...config,
      labels: {
        ...config.labels,
        slo: {
          latency: settings.slo?.latency ?? slo.latency,
          errorRatio: settings.slo?.errorRatio ?? slo.errorRatio,
        },
      },
      alarm: { ...config.alarm, warningsPerDay, criticalsPerDay },
    },
    scoring: { ...scoring, budget },
    thresholds: { warning: thresholds.warning + shift, clear: thresholds.clear + shift, critical },
  };
}
