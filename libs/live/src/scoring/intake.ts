import { isDeepStrictEqual } from 'node:util';
import type { RecordCounts } from '@forewarn/contracts';
import type { Queries } from '@forewarn/store';
import {
  Assembler,
  ExampleTraces,
  type ExampleTrace,
  serviceNamer,
  type Batch,
  type Naming,
  type RecordedStep,
} from '@forewarn/telemetry';
import { max } from 'd3-array';
import { dropUsedBatches, markTaken, readBatches } from '../ingest/batches.ts';
import type { StoredSettings } from '../monitors.ts';
import { cadenceAfter } from './cadence.ts';
import type { IntakeState } from './intake-state.ts';
import { LateTelemetry, type Amended } from './late-telemetry.ts';
import { PrometheusFeed } from './prometheus-feed.ts';
import { Watermark, type Timing } from './watermark.ts';

const BATCHES_PER_READ = 200;

/** The time in the telemetry up to which a batch bears on steps. */
const neededUntil = ({ modality, latestSeconds }: Batch, stepSeconds: number): number =>
  max(
    latestSeconds,
    (time) => time + Assembler.neededSeconds(modality, stepSeconds) + stepSeconds,
  ) ?? 0;

/** Brings a monitor's telemetry in from its source, and closes its steps when they are due. */
export class Intake {
  readonly #watermark: Watermark;
  readonly #late: LateTelemetry;
  readonly #taken = new Map<bigint, number>();
  readonly #examples = new ExampleTraces();
  #assembler: Assembler | undefined;
  #feed: PrometheusFeed | undefined;
  #calls: RecordedStep['calls'] = [];
  #dueSeconds = -Infinity;
  /** No more telemetry is expected for the steps up to this time. */
  #expectedSeconds = Infinity;
  #droppedSeconds = -Infinity;
  /** Whether more batches are waiting than the latest read took. */
  isBehind = false;

  constructor(
    private readonly db: Queries,
    private readonly monitor: string,
    private readonly state: IntakeState,
    startedSeconds: number,
  ) {
    this.#watermark = new Watermark(startedSeconds);
    this.#late = new LateTelemetry(db, monitor, state);
    state.settledSeconds ??= this.closedSeconds ?? undefined;
  }

  get closedSeconds(): number | null {
    return this.state.assembler?.closedSeconds ?? null;
  }

  get settledSeconds(): number | null {
    return this.state.settledSeconds ?? null;
  }

  /** Steps up to this time take in no more telemetry, and have all that came for them. */
  get finalSeconds(): number {
    return Math.min(this.settledSeconds ?? 0, this.state.amend?.fromSeconds ?? Infinity);
  }

  /** Whether closed steps are still to be amended. */
  get isAmending(): boolean {
    return this.state.amend !== undefined;
  }

  get sourceError(): string | undefined {
    return this.#feed?.error;
  }

  get hasUncommitted(): boolean {
    return this.#taken.size > 0;
  }

  /** A service's one name, as that of its logs or spans would be. */
  nameOf(name: string): string | undefined {
    const { naming, state } = this.#assembler!;
    const known = state.services.map((service) => service.name);
    return serviceNamer(naming, known, () => {})(name);
  }

  /** A recent slow or failed trace of a service. They are held in memory, so a restart forgets them. */
  exampleTrace(service: string, seconds: number, wantsFailed: boolean): ExampleTrace | undefined {
    const { naming, places } = this.#assembler!;
    const nameOf = places.namer(serviceNamer(naming, [service], () => {}));
    return this.#examples.find((name) => nameOf(name) === service, seconds, wantsFailed);
  }

  /** The page that draws a series, where the source is a Prometheus. */
  seriesLink(service: string, kind: string): string | undefined {
    return this.#feed?.linkTo(service, kind);
  }

  /** At first, and whenever names come to mean something else, the open steps are put together anew. */
  async useNaming(naming: Naming | undefined, fallback: Naming, timing: Timing): Promise<void> {
    if (this.#assembler && (!naming || isDeepStrictEqual(naming, this.#assembler.naming))) return;
    const assembler = (this.#assembler = new Assembler(naming ?? fallback, this.state.assembler));
    this.state.assembler = assembler.state;
    [this.#feed, this.#dueSeconds] = [undefined, -Infinity];
    for (let after = 0n; ;) {
      const batches = await readBatches(this.db, this.monitor, BATCHES_PER_READ, after);
      if (batches.length === 0) return this.#watermark.awaitAll();
      for (const stored of batches) {
        after = stored.seq;
        if ('flush' in stored) continue;
        const { seq, batch, receivedSeconds } = stored;
        this.#late.keep(seq, batch, receivedSeconds, neededUntil(batch, timing.stepSeconds));
        this.#watermark.hear(batch, receivedSeconds, timing);
        // One that only closed steps need is kept for amending them.
        if (neededUntil(batch, timing.stepSeconds) > (this.closedSeconds ?? -Infinity))
          assembler.add(batch, receivedSeconds);
      }
    }
  }

  /** Takes in what has come, unless steps are still waiting to be closed. */
  async read(settings: StoredSettings, stepSeconds: number, nowSeconds: number): Promise<void> {
    if (this.#nextDue(stepSeconds)) return;
    const { source, latenessSeconds } = settings;
    if (source.kind === 'otlp') {
      this.#feed = undefined;
      return this.#readBatches({ ...settings, stepSeconds }, nowSeconds);
    }
    if (!isDeepStrictEqual(source, this.#feed?.source))
      this.#feed = new PrometheusFeed(source, this.state.polled);
    const feed = this.#feed!;
    this.#expectedSeconds = Infinity;
    const polled = feed.take();
    if (polled) {
      this.#count(polled.refused, this.#assembler!.add(polled.batch));
      this.#calls.push(...polled.calls);
      this.state.polled = feed.state;
      if (polled.batch.services.length > 0) this.state.heardSeconds = nowSeconds;
    }
    [this.#dueSeconds, this.isBehind] = [feed.untilSeconds, false];
    feed.poll(this.closedSeconds, nowSeconds - latenessSeconds, stepSeconds);
  }

  async #readBatches(timing: Timing, now: number): Promise<void> {
    const { state } = this;
    const batches = await readBatches(this.db, this.monitor, BATCHES_PER_READ);
    for (const stored of batches) {
      const { seq, receivedSeconds } = stored;
      this.#taken.set(seq, 0);
      if ('flush' in stored) {
        state.flushedSeconds = Math.max(0, this.#watermark.sentUntil(receivedSeconds, timing));
        this.#watermark.stopWaiting();
        continue;
      }
      const { batch, refused } = stored;
      for (const example of batch.examples ?? []) this.#examples.add(example);
      const neededSeconds = neededUntil(batch, timing.stepSeconds);
      this.#taken.set(seq, neededSeconds);
      this.#late.keep(seq, batch, receivedSeconds, neededSeconds);
      if (this.#watermark.hear(batch, receivedSeconds, timing))
        state.heardSeconds = receivedSeconds;
      const { closedSeconds, settledSeconds } = this;
      const amending =
        closedSeconds === null ? 0 : this.#late.notice(batch, settledSeconds ?? 0, closedSeconds);
      const dropped = this.#assembler!.add(batch, receivedSeconds);
      this.#count(refused, { ...dropped, late: dropped.late - amending, recorded: amending });
    }
    this.#examples.forget(this.closedSeconds ?? -Infinity);
    // What came in time must not be made late by the scorer's own backlog.
    this.isBehind = batches.length === BATCHES_PER_READ;
    const readUntil = this.isBehind ? batches.at(-1)!.receivedSeconds : now;
    const dueSeconds = this.#watermark.at(readUntil, this.closedSeconds, timing);
    this.#dueSeconds = Math.max(dueSeconds, state.flushedSeconds ?? 0);
    this.#expectedSeconds = Math.max(
      this.#watermark.settledUntil(readUntil, this.closedSeconds ?? this.#dueSeconds, timing),
      state.flushedSeconds ?? 0,
    );
    this.#settle();
  }

  #count(...all: Partial<RecordCounts>[]): void {
    for (const [what, count] of all.flatMap((counts) => Object.entries(counts)))
      this.state.counts[what as keyof RecordCounts] += count;
  }

  #settle(untilSeconds: number = this.#expectedSeconds): void {
    if (this.closedSeconds === null) return;
    const settledSeconds = Math.min(this.closedSeconds, untilSeconds);
    this.state.settledSeconds = Math.max(settledSeconds, this.settledSeconds ?? 0);
  }

  /** Works on the steps that late telemetry belongs in, until `deadlineMs`. Gives those that are done. */
  amend(deadlineMs: number, knownServices: string[]): Promise<Amended> {
    return this.#late.work(deadlineMs, this.#assembler!.naming, knownServices);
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
    // Only steps of one length are amended.
    if (due.seconds !== this.state.stepSeconds) this.#settle(Infinity);
    const { step, records } = this.#assembler!.close(due.endSeconds, due.seconds, knownServices);
    step.calls = step.calls.concat(this.#calls.splice(0));
    this.state.counts.recorded += records;
    this.state.stepSeconds = due.seconds;
    this.state.cadence = this.#feed ? undefined : cadenceAfter(this.state.cadence, step);
    this.#settle();
    return step;
  }

  async commit(tx: Queries): Promise<void> {
    await markTaken(tx, this.#taken);
    const usedSeconds = this.finalSeconds;
    // With no step closing, as when every request is refused, used batches must still not pile up.
    if (
      usedSeconds > this.#droppedSeconds ||
      [...this.#taken.values()].some((s) => s <= usedSeconds)
    ) {
      await dropUsedBatches(tx, this.monitor, usedSeconds);
      this.#late.forget(usedSeconds);
    }
    this.#taken.clear();
    this.#droppedSeconds = usedSeconds;
  }
}
