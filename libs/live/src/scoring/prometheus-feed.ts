import type { PrometheusSource } from '@forewarn/contracts';
import {
  askedWaitMs,
  callsAmong,
  graphLink,
  PartialResponseError,
  readCalls,
  readServiceSeries,
  TransientError,
  type Grid,
} from '@forewarn/sources';
import { batchWriter, Places, type BatchWriter } from '@forewarn/telemetry';
import { max } from 'd3-array';
import { NameLimits } from '../ingest/name-limits.ts';
import type { IntakeState } from './intake-state.ts';
import { PrometheusReader } from './prometheus-reader.ts';

/** The newest steps are asked for again while they come back empty, for this long. */
const EMPTY_WAIT_SECONDS = 300;
/** Holds that wait at a step of one second. */
const MAX_STEPS_PER_POLL = 360;
const RETRY_SECONDS = 5;
/** Asking whether a step is still hidden costs the server next to nothing. */
const HIDDEN_RETRY_SECONDS = 1;
/** History that stays partial for this long is left as a gap, if the present is whole. */
const PARTIAL_WAIT_SECONDS = 60;
/** After an outage, at least this much is fetched, whatever the backfill. */
const CATCH_UP_SECONDS = 3600;
const MAX_LINKS = 50_000;
const CALLS_EVERY_SECONDS = 300;

export type Polled = ReturnType<BatchWriter['finish']> & { calls: [string, string][] };

interface Result extends Polled {
  /** The end of the last step that need not be asked for again. */
  untilSeconds: number;
  /** How long to wait before the next poll. */
  pauseSeconds: number;
}

/** The steps that end after one time and by another. */
function stepsBetween(afterSeconds: number, untilSeconds: number, stepSeconds: number): Grid {
  const first = Math.floor(afterSeconds / stepSeconds) + 1;
  const length = Math.min(MAX_STEPS_PER_POLL, Math.floor(untilSeconds / stepSeconds) - first + 1);
  return { startSeconds: first * stepSeconds, stepSeconds, length: Math.max(0, length) };
}

/** Polls in the background. Prometheus is the store, so nothing is lost if a result is. */
export class PrometheusFeed {
  readonly #reader: PrometheusReader;
  readonly #scope: string;
  readonly #places: Places;
  readonly #limits = new NameLimits();
  /** What draws each series, by `SERVICE_KIND`. One that has stopped stays, for the alert that says so. */
  readonly #promql = new Map<string, string>();
  #result: Result | undefined;
  #notBeforeSeconds = 0;
  #callsSeconds = -Infinity;
  #partialSinceSeconds: number | undefined;
  /** What has been taken is complete up to this time. */
  untilSeconds = -Infinity;
  /** Why the latest poll failed, if it did. */
  error: string | undefined;

  constructor(
    readonly source: PrometheusSource,
    saved: IntakeState['polled'],
  ) {
    this.#reader = new PrometheusReader(source);
    this.#scope = JSON.stringify([source.namespaces, source.labels]);
    // Whatever a new filter leaves has the plain names.
    this.#places = new Places(saved?.scope === this.#scope ? saved.places : []);
  }

  get state(): IntakeState['polled'] {
    return { scope: this.#scope, places: this.#places.sightings };
  }

  linkTo(service: string, kind: string): string | undefined {
    const promql = this.#promql.get(`${service}_${kind}`);
    return promql && graphLink(this.#reader.client, promql);
  }

  take(): Polled | undefined {
    const result = this.#result;
    this.#result = undefined;
    this.untilSeconds = result?.untilSeconds ?? this.untilSeconds;
    return result;
  }

  /** Starts on the steps that end by `dueSeconds`, unless there are none or a poll is under way. */
  poll(closedSeconds: number | null, dueSeconds: number, stepSeconds: number): void {
    if (this.#result || dueSeconds < this.#notBeforeSeconds) return;
    const { backfillSeconds } = this.source;
    const isNew = closedSeconds === null && this.untilSeconds === -Infinity;
    const afterSeconds = Math.max(
      dueSeconds - Math.max(backfillSeconds, isNew ? stepSeconds : CATCH_UP_SECONDS),
      closedSeconds ?? 0,
      this.untilSeconds,
    );
    if (stepsBetween(afterSeconds, dueSeconds, stepSeconds).length === 0) return;
    this.#notBeforeSeconds = Infinity;
    this.#readWhole(afterSeconds, dueSeconds, stepSeconds).then(
      (result) => {
        [this.#result, this.error, this.#partialSinceSeconds] = [result, undefined, undefined];
        this.#notBeforeSeconds = result.pauseSeconds && dueSeconds + result.pauseSeconds;
      },
      (error: Error) => {
        const askedMs = error instanceof TransientError ? askedWaitMs(error.retryAfter) : 0;
        this.error = error.message;
        this.#notBeforeSeconds = dueSeconds + Math.max(RETRY_SECONDS, askedMs / 1000);
      },
    );
  }

  /** A store of old data that is down must not keep the monitor from the present. */
  async #readWhole(afterSeconds: number, dueSeconds: number, stepSeconds: number): Promise<Result> {
    try {
      return await this.#read(afterSeconds, dueSeconds, stepSeconds);
    } catch (error) {
      if (!(error instanceof PartialResponseError)) throw error;
      this.#partialSinceSeconds ??= dueSeconds;
      const presentSeconds = dueSeconds - Math.max(PARTIAL_WAIT_SECONDS, stepSeconds);
      if (presentSeconds < Math.max(this.#partialSinceSeconds, afterSeconds)) throw error;
      return this.#read(presentSeconds, dueSeconds, stepSeconds);
    }
  }

  async #read(afterSeconds: number, dueSeconds: number, stepSeconds: number): Promise<Result> {
    const { client } = this.#reader;
    // This comes first: what is visible stays so, and then every query sees the same steps.
    const visibleSeconds = await client.visibleUntil(dueSeconds, stepSeconds);
    const grid = stepsBetween(afterSeconds, visibleSeconds, stepSeconds);
    const sets = await this.#reader.queries(afterSeconds, dueSeconds, stepSeconds);
    const { series } = await readServiceSeries(client, sets, grid, this.#places);
    if (this.#promql.size > MAX_LINKS) this.#promql.clear();
    for (const { service, kind, promql } of series) this.#promql.set(`${service}_${kind}`, promql);
    const wantsCalls =
      series.length > 0 && grid.startSeconds - this.#callsSeconds >= CALLS_EVERY_SECONDS;
    // A mesh names callers such as `unknown`, which would hide the entry service.
    const services = new Set(series.map(({ service }) => service));
    const calls = wantsCalls
      ? callsAmong(services, await readCalls(client, sets, grid, this.#places))
      : [];
    if (wantsCalls) this.#callsSeconds = grid.startSeconds;

    const lastFilled = max(series, ({ values }) => values.findLastIndex(Number.isFinite)) ?? -1;
    const overdue = stepsBetween(afterSeconds, dueSeconds - EMPTY_WAIT_SECONDS, stepSeconds);
    const settled = Math.min(grid.length, Math.max(lastFilled + 1, overdue.length));
    const untilSeconds = grid.startSeconds + (settled - 1) * stepSeconds;
    let pauseSeconds = grid.length === 0 ? HIDDEN_RETRY_SECONDS : 0;
    if (settled < grid.length) pauseSeconds = RETRY_SECONDS;

    const { admits } = this.#limits;
    const { sink, finish } = batchWriter('metrics', {
      afterSeconds: 0,
      untilSeconds: Infinity,
      admits,
    });
    this.#limits.age(Date.now());
    this.#limits.allOrNone(() => {
      for (const { service, kind, values } of series) {
        const add = sink.series!({ service, metric: kind, labels: {} });
        values.forEach((value, i) => add(grid.startSeconds + i * grid.stepSeconds, value));
      }
    });
    return { ...finish(), calls, untilSeconds, pauseSeconds };
  }
}
