import { randomUUID } from 'node:crypto';
import type { Prediction } from '@forewarn/contracts';
import {
  alarmSchema,
  isPaging,
  newAlarm,
  newFault,
  type Alarm,
  type Fault,
} from '@forewarn/scoring';
import type { Prisma, Queries } from '@forewarn/store';
import { max } from 'd3-array';
import { z } from 'zod';
import type { AlertBook } from '../alerts/alert-book.ts';
import type { Decision, Version } from '../scoring/model-run.ts';
import { dateOf } from '../steps.ts';

/** The part of a monitor's saved state that `IncidentTracker` owns. */
export const trackerStateSchema = z.strictObject({
  /** One for each fault of the alarm, which `sinceSeconds` identifies. */
  open: z.array(z.strictObject({ id: z.uuid(), sinceSeconds: z.number() })),
  /** As of production's latest decision, so that whichever version scores next goes on with it. */
  alarm: alarmSchema.optional(),
  /** The model file that made that decision. */
  artifact: z.string().optional(),
});
export type TrackerState = z.output<typeof trackerStateSchema>;

/** A dismissal is of what was known then. It must not hide an outage that the alarm turns out to be. */
const BACK_FOR_REVIEW = {
  verdict: 'unreviewed',
  reviewedBy: null,
  revision: { increment: 1 },
} as const;

/** A model may take this long to see that a fault has stopped, though its series show it at once. */
const MAX_LAG_MS = 300_000;

/** From 0 to 1: how far the evidence's furthest series is from its usual value. */
const departureOf = ({ evidence }: Prediction): number =>
  max(evidence?.signals ?? [], ({ current, usual }) =>
    Math.abs((current - usual) / (current + usual)),
  ) ?? 0;

const hasSubsided = (before: Prediction, now: Prediction): boolean =>
  Date.parse(now.time) - Date.parse(before.time) <= MAX_LAG_MS &&
  departureOf(now) < departureOf(before) / 2;

/** Keeps an incident, with its alerts, for each fault of production's alarm. */
export class IncidentTracker {
  readonly #writes: ((tx: Queries) => Promise<unknown>)[] = [];

  constructor(
    private readonly monitorName: string,
    private readonly state: TrackerState,
    private readonly alerts: AlertBook,
    closedSeconds: number | null,
  ) {
    const [incident] = state.open;
    if (incident && !state.alarm) state.alarm = this.#alarmFromAlerts(incident, closedSeconds ?? 0);
  }

  /** A state of version 0 has an incident and no alarm, so its alerts say what that was. */
  #alarmFromAlerts(
    { id, sinceSeconds }: TrackerState['open'][number],
    closedSeconds: number,
  ): Alarm | undefined {
    const service = this.#namedBy(id);
    if (service === undefined) return undefined;
    const isCritical = this.alerts.firing({ kind: 'critical', incident: id }) !== undefined;
    return newAlarm({ ...newFault(service, closedSeconds), sinceSeconds, isCritical });
  }

  #namedBy(incident: string): string | undefined {
    return this.alerts.firing({ kind: 'warning', incident })?.prediction?.ranking[0]?.service;
  }

  get suspects(): string[] {
    return this.state.alarm?.faults.map(({ service }) => service) ?? [];
  }

  follow({ prediction, alarm }: Decision, version: Version): void {
    const timeSeconds = Date.parse(prediction.time) / 1000;
    Object.assign(this.state, { alarm, artifact: version.artifact });
    this.#resolveAllBut(alarm?.faults ?? [], timeSeconds);
    if (!alarm || prediction.state === 'unknown') return;

    // Only the first fault is what the prediction is about.
    const fault = alarm.faults[0]!;
    const { service, sinceSeconds } = fault;
    const raisedBy = { model: version.model, version: version.version, prediction };
    const open = this.state.open.find((each) => each.sinceSeconds === sinceSeconds);
    const id = open?.id ?? this.#raise(fault, timeSeconds, raisedBy);
    const isCorrected = open !== undefined && this.#namedBy(id) !== service;
    if (isCorrected) this.#change({ id }, { raisedBy });

    const fire = (kind: 'warning' | 'critical', message: string): void => {
      // A fault that fades or is out of sight keeps the evidence that it had.
      const shown = this.alerts.firing({ kind, incident: id })?.prediction;
      const isPresent = fault.ledSeconds === timeSeconds && fault.movedSeconds === timeSeconds;
      if (!shown || isCorrected || (isPresent && !hasSubsided(shown, prediction)))
        this.alerts.fire({ kind, incident: id, service, prediction }, message);
    };
    fire('warning', `a fault is developing, most likely in ${service}`);
    if (!isPaging(fault)) return;
    if (!this.alerts.firing({ kind: 'critical', incident: id }))
      this.#change({ id, criticalAt: null }, { criticalAt: dateOf(timeSeconds) });
    const danger =
      prediction.reason === 'SLO breached' ? prediction.reason : 'users are hit, or about to be';
    fire('critical', `${danger}; the most likely cause is ${service}`);
  }

  #raise({ sinceSeconds }: Fault, timeSeconds: number, raisedBy: object): string {
    const id = randomUUID();
    const data = { id, monitorName: this.monitorName, raisedAt: dateOf(timeSeconds), raisedBy };
    this.#writes.push((tx) => tx.incident.createMany({ data }));
    this.state.open.push({ id, sinceSeconds });
    return id;
  }

  #change(where: Prisma.IncidentWhereInput, data: Prisma.IncidentUpdateManyMutationInput): void {
    this.#writes.push(
      (tx) =>
        tx.incident.updateMany({
          where: { ...where, verdict: 'dismissed' },
          data: BACK_FOR_REVIEW,
        }),
      (tx) => tx.incident.updateMany({ where, data }),
    );
  }

  #resolveAllBut(faults: Fault[], timeSeconds: number): void {
    this.state.open = this.state.open.filter(({ id, sinceSeconds }) => {
      const fault = faults.find((each) => each.sinceSeconds === sinceSeconds);
      this.alerts.resolve(
        ({ incident, kind }) =>
          incident === id && (!fault || (kind === 'critical' && !isPaging(fault))),
      );
      if (fault) return true;
      const data = { resolvedAt: dateOf(timeSeconds) };
      this.#writes.push((tx) => tx.incident.updateMany({ where: { id }, data }));
      return false;
    });
  }

  async commit(tx: Queries): Promise<void> {
    for (const write of this.#writes.splice(0)) await write(tx);
  }
}
