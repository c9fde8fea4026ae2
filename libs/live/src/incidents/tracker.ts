import { randomUUID } from 'node:crypto';
import type { Prediction } from '@forewarn/contracts';
import type { Queries } from '@forewarn/store';
import { z } from 'zod';
import type { AlertBook } from '../alerts/alert-book.ts';
import { dateOf } from '../steps.ts';
import type { Version } from '../scoring/model-run.ts';

/** The part of a monitor's saved state that `IncidentTracker` owns. */
export const trackerStateSchema = z.strictObject({
  /** The incident whose alarm is on. */
  open: z.strictObject({ id: z.uuid(), raisedSeconds: z.number() }).optional(),
});
export type TrackerState = z.output<typeof trackerStateSchema>;

/** As a fault fades, the ranking turns to noise. Below this share of its peak, it changes no alert. */
const TELLING_SHARE = 0.5;

/** Turns production's predictions into incidents and their alerts. */
export class IncidentTracker {
  readonly #writes: ((tx: Queries) => Promise<unknown>)[] = [];
  /** The highest score that the version has given in the alarm. */
  #peak: { key: string; score: number } | undefined;

  constructor(
    private readonly monitorName: string,
    private readonly state: TrackerState,
    private readonly alerts: AlertBook,
  ) {}

  get suspects(): string[] {
    return this.alerts.firing.flatMap(({ kind, prediction }) =>
      kind === 'warning' ? prediction!.ranking[0]!.service : [],
    );
  }

  follow(prediction: Prediction, { model, version }: Version): void {
    const { state, reason, ranking } = prediction;
    const timeSeconds = Date.parse(prediction.time) / 1000;
    // Losing sight of a system is no recovery.
    if (state === 'unknown') return;
    if (state === 'ok') return this.end(timeSeconds);

    const { id } = (this.state.open ??= this.#raise(timeSeconds, {
      model,
      version,
      prediction,
    }));
    const { service: suspect, score } = ranking[0]!;
    const key = `${id}/${model}/${version}`;
    this.#peak = { key, score: Math.max(score, this.#peak?.key === key ? this.#peak.score : 0) };
    const fire = (kind: 'warning' | 'critical', message: string): void => {
      if (this.alerts.isFiring({ kind, incident: id }) && score < TELLING_SHARE * this.#peak!.score)
        return;
      this.alerts.fire({ kind, incident: id, service: suspect, prediction }, message);
    };
    fire('warning', `a fault is developing, most likely in ${suspect}`);
    if (state === 'warning') return this.alerts.resolve(({ kind }) => kind === 'critical');
    if (!this.alerts.isFiring({ kind: 'critical', incident: id }))
      this.#writes.push((tx) =>
        tx.incident.updateMany({
          where: { id, criticalAt: null },
          data: { criticalAt: dateOf(timeSeconds) },
        }),
      );
    const danger = reason ?? 'users are about to be hit';
    fire('critical', `${danger}; the most likely cause is ${suspect}`);
  }

  #raise(raisedSeconds: number, raisedBy: object): NonNullable<TrackerState['open']> {
    const id = randomUUID();
    const data = { id, monitorName: this.monitorName, raisedAt: dateOf(raisedSeconds), raisedBy };
    this.#writes.push((tx) => tx.incident.createMany({ data }));
    return { id, raisedSeconds };
  }

  end(timeSeconds: number): void {
    const id = this.state.open?.id;
    if (!id) return;
    delete this.state.open;
    this.alerts.resolve(({ incident }) => incident === id);
    this.#writes.push((tx) =>
      tx.incident.updateMany({ where: { id }, data: { resolvedAt: dateOf(timeSeconds) } }),
    );
  }

  async commit(tx: Queries): Promise<void> {
    for (const write of this.#writes.splice(0)) await write(tx);
  }
}
