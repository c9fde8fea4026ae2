import {
  HEALTH_KINDS,
  healthProblemSchema,
  type HealthProblem,
  type Prediction,
} from '@forewarn/contracts';
import type { FeatureSchema } from '@forewarn/features';
import { formatTime, type RecordedStep } from '@forewarn/telemetry';
import { z } from 'zod';
import type { AlertBook } from '../alerts/alert-book.ts';
import type { StoredSettings } from '../monitors.ts';
import type { IntakeState } from '../scoring/intake-state.ts';
import { DropWatch, findDrift, findMissing } from './checks.ts';

/** The part of a monitor's saved state that `HealthWatch` owns. */
export const healthStateSchema = z.strictObject({
  problems: z.array(healthProblemSchema),
  /** Since when each thing has been unlike the training data. */
  driftingSince: z.record(z.string(), z.number()),
});
export type HealthState = z.output<typeof healthStateSchema>;

export const initialHealthState = (): HealthState => ({ problems: [], driftingSince: {} });

/** Finds what is wrong with a monitor's telemetry and scoring, and keeps an alert on for each problem. */
export class HealthWatch {
  readonly #drops: DropWatch;

  constructor(
    private readonly state: HealthState,
    private readonly intake: Readonly<IntakeState>,
    private readonly alerts: AlertBook,
    private readonly startedSeconds: number,
  ) {
    this.#drops = new DropWatch(intake.counts, startedSeconds);
  }

  /** With no message, the problem is over. */
  report(kind: HealthProblem['kind'], message: string | undefined): void {
    const others = this.state.problems.filter((problem) => problem.kind !== kind);
    this.state.problems = [...others, ...(message ? [{ kind, message }] : [])].toSorted(
      (a, b) => HEALTH_KINDS.indexOf(a.kind) - HEALTH_KINDS.indexOf(b.kind),
    );
  }

  /** `features` and `prediction` are production's, if it has them at this step. */
  checkStep(
    step: RecordedStep,
    settings: StoredSettings,
    features: FeatureSchema | undefined,
    prediction: Prediction | undefined,
  ): void {
    // With no values at all the source is silent, which says nothing of its parts.
    if (step.values.length === 0) return;
    if (features) this.report('drift', findDrift(this.state.driftingSince, step, features));
    if (features && !prediction) return;
    const silenceSeconds = Math.max(settings.silenceSeconds, 2 * step.seconds);
    this.report(
      'missing',
      findMissing(this.intake.assembler!, silenceSeconds, features, prediction?.missing),
    );
  }

  checkSource(silenceSeconds: number, sourceError: string | undefined, nowSeconds: number): void {
    const { heardSeconds, counts } = this.intake;
    // A restart neither raises this alert nor resolves it.
    const wasSilent = this.state.problems.some(({ kind }) => kind === 'silent');
    const sinceSeconds = Math.max(heardSeconds ?? 0, wasSilent ? 0 : this.startedSeconds);
    const silence = heardSeconds
      ? `no new telemetry has come since ${formatTime(Math.floor(heardSeconds))}`
      : 'no telemetry has come yet';
    const message = silence + (sourceError ? `: ${sourceError}` : '');
    this.report('silent', nowSeconds - sinceSeconds > silenceSeconds ? message : undefined);
    this.report('dropping', this.#drops.check(counts, nowSeconds));
  }

  /** Once a round, so that a problem that came and went while catching up notifies nobody. */
  updateAlerts(): void {
    for (const kind of HEALTH_KINDS) {
      const problem = this.state.problems.find((each) => each.kind === kind);
      if (problem) this.alerts.fire(kind, problem.message);
      else this.alerts.resolve(kind);
    }
  }
}
