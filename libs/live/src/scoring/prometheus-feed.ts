import { InputError, type PrometheusSource } from '@forewarn/contracts';
import {
  createPrometheusClient,
  parseQueries,
  presetQueries,
  readCalls,
  readServiceSeries,
  resolveConnection,
  type Grid,
  type PrometheusClient,
  type QuerySet,
} from '@forewarn/sources';
import { batchWriter, type BatchWriter } from '@forewarn/telemetry';
import { NameLimits } from '../ingest/name-limits.ts';

const MAX_STEPS_PER_POLL = 240;
const RETRY_SECONDS = 5;
/** After an outage, at least this much is fetched, whatever the backfill. */
const CATCH_UP_SECONDS = 3600;
const CALLS_EVERY_SECONDS = 300;

export const shownAddress = (source: PrometheusSource): string => resolveConnection(source).shown;

/** Throws if the source's settings are wrong. It sends nothing. */
export function prometheusReader(source: PrometheusSource): {
  client: PrometheusClient;
  sets: QuerySet[];
} {
  const { queries, presets, rateWindowSeconds: windowSeconds } = source;
  const sets = [
    ...(queries ? [parseQueries(queries, 'queries', windowSeconds)] : []),
    ...presets.map((name) => presetQueries(name, { ...source, windowSeconds })),
  ];
  if (sets.every((set) => set.metrics.length === 0))
    throw new InputError('there are no metrics to poll. Give a preset, or your own queries.');
  return { client: createPrometheusClient(source, { onWarning() {}, retryDelaysMs: [] }), sets };
}

export type Polled = ReturnType<BatchWriter['finish']> & { calls: [string, string][] };

/** Polls in the background. Prometheus is the store, so nothing is lost if a result is. */
export class PrometheusFeed {
  readonly #reader: ReturnType<typeof prometheusReader>;
  readonly #limits = new NameLimits();
  #result: (Polled & { untilSeconds: number }) | undefined;
  #notBeforeSeconds = 0;
  #callsSeconds = -Infinity;
  /** What has been taken is complete up to this time. */
  untilSeconds = -Infinity;
  /** Why the latest poll failed, if it did. */
  error: string | undefined;

  constructor(readonly source: PrometheusSource) {
    this.#reader = prometheusReader(source);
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
    const first = Math.floor(afterSeconds / stepSeconds) + 1;
    const length = Math.min(MAX_STEPS_PER_POLL, Math.floor(dueSeconds / stepSeconds) - first + 1);
    if (length < 1) return;
    this.#notBeforeSeconds = Infinity;
    this.#read({ startSeconds: first * stepSeconds, stepSeconds, length }).then(
      (polled) => {
        this.#result = { ...polled, untilSeconds: (first + length - 1) * stepSeconds };
        [this.error, this.#notBeforeSeconds] = [undefined, 0];
      },
      (error: Error) => {
        [this.error, this.#notBeforeSeconds] = [error.message, dueSeconds + RETRY_SECONDS];
      },
    );
  }

  async #read(grid: Grid): Promise<Polled> {
    const { client, sets } = this.#reader;
    const { series } = await readServiceSeries(client, sets, grid);
    const wantsCalls = grid.startSeconds - this.#callsSeconds >= CALLS_EVERY_SECONDS;
    const calls = wantsCalls ? await readCalls(client, sets, grid) : [];
    if (wantsCalls) this.#callsSeconds = grid.startSeconds;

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
    return { ...finish(), calls };
  }
}
