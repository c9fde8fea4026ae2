import {
  HEALTH_KINDS,
  healthProblemSchema,
  type HealthProblem,
  type Prediction,
} from '@forewarn/contracts';
import { formatTime, listSome, type RecordedStep } from '@forewarn/telemetry';
import { sort } from 'd3-array';
import { z } from 'zod';
import type { AlertBook } from '../alerts/alert-book.ts';
import type { StoredSettings } from '../monitors.ts';
import type { IntakeState } from '../scoring/intake-state.ts';
import type { ModelRun } from '../scoring/model-run.ts';
import { hasValues } from '../steps.ts';
import { DropWatch, findDrift, findMissingEntry, findMissingSignals } from './checks.ts';
import {
  applyRetirements,
  servicesStateSchema,
  stepServices,
  type Retirement,
} from './services.ts';

/** When a collector fails, hundreds of services fall silent at once. */
const MAX_SERVICE_ALERTS = 50;

/** The part of a monitor's saved state that `HealthWatch` owns. */
export const healthStateSchema = z.strictObject({
  problems: z.array(healthProblemSchema),
  /** Since when each thing has been unlike the training data. */
  driftingSince: z.record(z.string(), z.number()),
  services: servicesStateSchema,
  /** When the present scorer took the monitor, by the server's clock. */
  startedSeconds: z.number(),
});
export type HealthState = z.output<typeof healthStateSchema>;

export const initialHealthState = (): HealthState => ({
  problems: [],
  driftingSince: {},
  services: { watched: [], retired: [] },
  startedSeconds: 0,
});

/** What production has at a step, if it has. */
interface Scored {
  run: ModelRun | undefined;
  prediction: Prediction | undefined;
  /** The services of the open incidents. */
  suspects: string[];
}

/** Every problem, with one for each missing service. */
export function problemsOf({ problems, services }: HealthState): HealthProblem[] {
  // The longest silent come first, so that one that has an alert keeps it.
  const missing = sort(
    services.watched.filter((s) => s.isMissing),
    (s) => -s.silentSeconds,
  );
  const own = missing.slice(0, MAX_SERVICE_ALERTS).map(({ name: service }) => ({
    kind: 'missing' as const,
    message: `nothing is coming from the service ${service}`,
    service,
  }));
  const rest = missing.slice(MAX_SERVICE_ALERTS).map(({ name }) => name);
  const shared = [
    ...problems.flatMap(({ kind, message }) => (kind === 'missing' ? message : [])),
    ...(rest.length ? [`nothing is coming from the services ${listSome(rest)}`] : []),
  ].join('; ');
  const others = problems.filter(({ kind }) => kind !== 'missing');
  return sort(
    [...others, ...own, ...(shared ? [{ kind: 'missing' as const, message: shared }] : [])],
    ({ kind }) => HEALTH_KINDS.indexOf(kind),
  );
}

/** Finds what is wrong with a monitor's telemetry and scoring, and keeps an alert on for each problem. */
export class HealthWatch {
  readonly #drops: DropWatch;

  constructor(
    private readonly state: HealthState,
    private readonly intake: Readonly<IntakeState>,
    private readonly alerts: AlertBook,
    startedSeconds: number,
  ) {
    state.startedSeconds = startedSeconds;
    this.#drops = new DropWatch(intake.counts, startedSeconds);
  }

  /** With no message, the problem is over. */
  report(kind: HealthProblem['kind'], message: string | undefined): void {
    const others = this.state.problems.filter((problem) => problem.kind !== kind);
    this.state.problems = message ? [...others, { kind, message }] : others;
  }

  retire(requests: Retirement[]): void {
    applyRetirements(this.state.services, requests);
  }

  checkStep(
    step: RecordedStep,
    settings: StoredSettings,
    { run, prediction, suspects }: Scored,
  ): void {
    // With no values at all the source is silent, which says nothing of its parts.
    if (!hasValues(step)) return;
    const silenceSeconds = Math.max(settings.silenceSeconds, 2 * step.seconds);
    const features = run?.model.features;
    const expected = [
      ...(run?.knowsSystem ? features!.expected.services : []),
      // So that a name which is misspelt does not go unnoticed.
      ...(settings.entryServices.length ? (run?.system?.entryServices ?? []) : []),
    ];
    stepServices(this.state.services, step, { silenceSeconds, expected, suspects });
    // A pooled model learns sizes and services as they come.
    if (features)
      this.report(
        'drift',
        features.pooled ? undefined : findDrift(this.state.driftingSince, step, features),
      );
    if (run && !prediction) return;
    const problems = [
      findMissingSignals(prediction?.missing),
      run && findMissingEntry(settings, run.system),
    ];
    this.report('missing', problems.filter(Boolean).join('; '));
  }

  checkSource(silenceSeconds: number, sourceError: string | undefined, nowSeconds: number): void {
    const { heardSeconds, counts } = this.intake;
    // A restart neither raises this alert nor resolves it.
    const wasSilent = this.state.problems.some(({ kind }) => kind === 'silent');
    const sinceSeconds = Math.max(heardSeconds ?? 0, wasSilent ? 0 : this.state.startedSeconds);
    const silence = heardSeconds
      ? `no new telemetry has come since ${formatTime(Math.floor(heardSeconds))}`
      : 'no telemetry has come yet';
    const message = silence + (sourceError ? `: ${sourceError}` : '');
    this.report('silent', nowSeconds - sinceSeconds > silenceSeconds ? message : undefined);
    this.report('dropping', this.#drops.check(counts, nowSeconds));
  }

  /** Once a round, so that a problem that came and went while catching up notifies nobody. */
  updateAlerts(): void {
    const problems = problemsOf(this.state);
    for (const { message, ...topic } of problems) this.alerts.fire(topic, message);
    this.alerts.resolve(
      ({ incident, kind, service }) =>
        !incident &&
        !problems.some((each) => each.kind === kind && (each.service ?? null) === service),
    );
  }
}
