import { isDeepStrictEqual } from 'node:util';
import type { Queries } from '@forewarn/store';
import {
  Assembler,
  type Batch,
  type Naming,
  type RecordedStep,
  type Refusal,
} from '@forewarn/telemetry';
import { max } from 'd3-array';
import { dropUsedBatches, markTaken, readBatches } from '../ingest/batches.ts';
import type { StoredSettings } from '../monitors.ts';
import type { IntakeState } from './intake-state.ts';
import { PrometheusFeed } from './prometheus-feed.ts';
import { Watermark } from './watermark.ts';

const BATCHES_PER_READ = 200;

/** Brings a monitor's telemetry in from its source, and closes its steps when they are due. */
export class Intake {
  readonly #watermark: Watermark;
  readonly #taken = new Map<bigint, number>();
  #assembler: Assembler | undefined;
  #feed: PrometheusFeed | undefined;
  #calls: RecordedStep['calls'] = [];
  #dueSeconds = -Infinity;
  #hasClosed = false;
  /** Whether more batches are waiting than the latest read took. */
  isBehind = false;

  constructor(
    private readonly db: Queries,
    private readonly monitor: string,
    private readonly state: IntakeState,
    startedSeconds: number,
  ) {
    this.#watermark = new Watermark(startedSeconds);
  }

  get closedSeconds(): number | null {
    return this.state.assembler?.closedSeconds ?? null;
  }

  get sourceError(): string | undefined {
    return this.#feed?.error;
  }

  get hasUncommitted(): boolean {
    return this.#taken.size > 0;
  }

  /** At first, and whenever names come to mean something else, the open steps are put together anew. */
  async useNaming(naming: Naming | undefined, fallback: Naming): Promise<void> {
    if (this.#assembler && (!naming || isDeepStrictEqual(naming, this.#assembler.naming))) return;
    const assembler = (this.#assembler = new Assembler(naming ?? fallback, this.state.assembler));
    this.state.assembler = assembler.state;
    [this.#feed, this.#dueSeconds] = [undefined, -Infinity];
    for (let after = 0n; ;) {
      const batches = await readBatches(this.db, this.monitor, BATCHES_PER_READ, after);
      if (batches.length === 0) return;
      for (const stored of batches) {
        after = stored.seq;
        if ('flush' in stored) continue;
        assembler.add(stored.batch);
        this.#watermark.hear(stored.batch, stored.receivedSeconds);
      }
    }
  }

  /** Takes in what has come, unless steps are still waiting to be closed. */
  async read(settings: StoredSettings, stepSeconds: number, nowSeconds: number): Promise<void> {
    if (this.#nextDue(stepSeconds)) return;
    const { source, latenessSeconds } = settings;
    if (source.kind === 'otlp') {
      this.#feed = undefined;
      return this.#readBatches(settings, stepSeconds, nowSeconds);
    }
    if (!isDeepStrictEqual(source, this.#feed?.source)) this.#feed = new PrometheusFeed(source);
    const feed = this.#feed!;
    const polled = feed.take();
    if (polled) {
      this.#add(polled.batch, polled.refused);
      this.#calls.push(...polled.calls);
      if (polled.batch.services.length > 0) this.state.heardSeconds = nowSeconds;
    }
    [this.#dueSeconds, this.isBehind] = [feed.untilSeconds, false];
    feed.poll(this.closedSeconds, nowSeconds - latenessSeconds, stepSeconds);
  }

  async #readBatches(settings: StoredSettings, stepSeconds: number, now: number): Promise<void> {
    const { state } = this;
    const batches = await readBatches(this.db, this.monitor, BATCHES_PER_READ);
    for (const stored of batches) {
      const { seq, receivedSeconds } = stored;
      this.#taken.set(seq, 0);
      if ('flush' in stored) {
        state.flushedSeconds = Math.max(0, this.#watermark.sentUntil(receivedSeconds, settings));
        continue;
      }
      const { batch, refused } = stored;
      this.#add(batch, refused);
      if (this.#watermark.hear(batch, receivedSeconds)) state.heardSeconds = receivedSeconds;
      const neededSeconds = Assembler.neededSeconds(batch.modality, stepSeconds) + stepSeconds;
      this.#taken.set(seq, max(batch.latestSeconds, (time) => time + neededSeconds) ?? 0);
    }
    // What came in time must not be made late by the scorer's own backlog.
    this.isBehind = batches.length === BATCHES_PER_READ;
    const readUntil = this.isBehind ? batches.at(-1)!.receivedSeconds : now;
    this.#dueSeconds = Math.max(this.#watermark.at(readUntil, settings), state.flushedSeconds ?? 0);
  }

  #add(batch: Batch, refused: Record<Refusal, number>): void {
    for (const dropped of [refused, this.#assembler!.add(batch)])
      for (const [why, count] of Object.entries(dropped))
        this.state.counts[why as Refusal] += count;
  }

  /** The step changes to the wanted one at the first time that is on both grids. */
  #nextDue(wantedSeconds: number): { endSeconds: number; seconds: number } | undefined {
    const mayChange = (this.closedSeconds ?? 0) % wantedSeconds === 0;
    const seconds = mayChange ? wantedSeconds : this.state.stepSeconds!;
    const endSeconds = this.#assembler!.nextEnd(seconds) ?? Infinity;
    return endSeconds <= this.#dueSeconds ? { endSeconds, seconds } : undefined;
  }

  /** Closes the next step, if it is due. */
  close(wantedSeconds: number, knownServices: string[]): RecordedStep | undefined {
    const due = this.#nextDue(wantedSeconds);
    if (!due) return undefined;
    const { step, records } = this.#assembler!.close(due.endSeconds, due.seconds, knownServices);
    step.calls = step.calls.concat(this.#calls.splice(0));
    this.state.counts.recorded += records;
    this.state.stepSeconds = due.seconds;
    this.#hasClosed = true;
    return step;
  }

  async commit(tx: Queries): Promise<void> {
    await markTaken(tx, this.#taken);
    // With no step closing, as when every request is refused, used batches must still not pile up.
    if (this.#hasClosed || [...this.#taken.values()].some((s) => s <= this.#usedSeconds))
      await dropUsedBatches(tx, this.monitor, this.#usedSeconds);
    this.#taken.clear();
    this.#hasClosed = false;
  }

  get #usedSeconds(): number {
    return this.closedSeconds ?? 0;
  }
}
