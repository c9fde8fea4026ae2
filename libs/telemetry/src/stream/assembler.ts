// Turns batches, which come in any order, into steps, which are closed in order. A step holds what
// reading the same records from files would give for it.
import { groups, max, min } from 'd3-array';
import type { Binned } from '../aggregate/bins.ts';
import { logCounter } from '../aggregate/log-counts.ts';
import { LULL_SECONDS } from '../aggregate/merge.ts';
import { spanSummariser } from '../aggregate/span-stats.ts';
import type { SpanOutline } from '../aggregate/span-window.ts';
import { RELEASE_KIND } from '../kinds.ts';
import { Places, type Sighting } from '../places/places.ts';
import { serviceNamer, type NameOf, type Naming } from '../service-names.ts';
import { linesAt, recordsAt, spanAt, WIDTH, type Batch } from './batch.ts';
import { CLOCK_TOLERANCE_SECONDS, isClockCorrected } from './clock-correction.ts';
import { OpenMetrics } from './open-metrics.ts';
import { toRecordedPrecision } from './precision.ts';
import type { RecordedStep } from './recorded.ts';

const MAX_SERIES = 500_000;
const MAX_OPEN_ENTRIES = 5_000_000;
/** A span waits this long for its parent to end, so that the parent's own time can be told. */
const ORPHANS = { seconds: 30, most: 100_000 };
/** A series is remembered this long, or for two steps and a half. */
const SERIES_SECONDS = 150;
/** A service that sends nothing has counts of zero for this long, and is then forgotten. */
const SIGHTING_SECONDS = 900;
/** After this long with no record, steps are skipped until the next one. */
const EMPTY_SECONDS = 600;

/** Small and plain. With the batches that `neededSeconds` asks for, it restores an assembler. */
export interface AssemblerState {
  closedSeconds: number | null;
  /** The end of the latest step in which each service, and each modality, had a record. */
  services: { name: string; heardSeconds: number; hasMetrics: boolean }[];
  heardSeconds: Partial<Record<Batch['modality'], number>>;
  places?: Sighting[];
}

/** The state of an assembler that has closed its steps up to a time, as the last of them shows it. */
export function stateAfter(closedSeconds: number, step?: RecordedStep): AssemblerState {
  const values = step?.values.filter(([, , kind]) => kind !== RELEASE_KIND) ?? [];
  return {
    closedSeconds,
    services: groups(values, ([name]) => name).map(([name, own]) => ({
      name,
      heardSeconds: closedSeconds,
      hasMetrics: own.some(([, modality]) => modality === 'metrics'),
    })),
    heardSeconds: Object.fromEntries(values.map(([, modality]) => [modality, closedSeconds])),
  };
}

interface OpenBatch {
  batch: Batch;
  fromSeconds: number;
  toSeconds: number;
}

const ignore = (): void => {};

/** A batch can span a gap, and so stay open after its first entries' steps have closed. */
function earliestAfter(
  { batch, fromSeconds, toSeconds }: OpenBatch,
  closedSeconds: number,
): number {
  if (fromSeconds > closedSeconds) return fromSeconds;
  let earliest = toSeconds;
  for (let at = 0; at < batch.entries.length; at += WIDTH) {
    const time = batch.entries[at + 1]!;
    if (time > closedSeconds) earliest = Math.min(earliest, time);
  }
  return earliest;
}

export class Assembler {
  readonly places: Places;
  readonly #metrics: OpenMetrics;
  #open: OpenBatch[] = [];
  #orphans: SpanOutline[] = [];

  constructor(
    readonly naming: Naming,
    readonly state: AssemblerState = { closedSeconds: null, services: [], heardSeconds: {} },
  ) {
    this.#metrics = new OpenMetrics(naming.mapping, MAX_SERIES);
    this.places = new Places(state.places);
  }

  /** For how long after its latest entry a batch bears on later steps. */
  static neededSeconds(modality: Batch['modality'], stepSeconds: number): number {
    if (modality === 'metrics') return Math.max(SERIES_SECONDS, 2.5 * stepSeconds);
    return modality === 'traces' ? ORPHANS.seconds : 0;
  }

  /**
   * Returns how many records will be in no step. Late ones still serve as the past. Those of the
   * `future` are of earlier batches, and were dated by a clock that this one shows to have been wrong.
   */
  add(
    batch: Batch,
    receivedSeconds: number = NaN,
  ): Record<'late' | 'future' | 'overLimit', number> {
    const { modality, services, entries } = batch;
    const closedSeconds = this.state.closedSeconds ?? -Infinity;
    const open = { batch, fromSeconds: Infinity, toSeconds: -Infinity };
    let [late, timely] = [0, 0];
    for (let at = 0; at < entries.length; at += WIDTH) {
      const time = entries[at + 1]!;
      if (time > closedSeconds) {
        timely += recordsAt(batch, at);
        open.fromSeconds = Math.min(open.fromSeconds, time);
        open.toSeconds = Math.max(open.toSeconds, time);
        continue;
      }
      late += recordsAt(batch, at);
      if (modality === 'traces' && entries[at + 3] && time > closedSeconds - ORPHANS.seconds)
        this.#orphans.push(spanAt(batch, at, services[entries[at]!]!));
    }
    const future = modality === 'metrics' ? 0 : this.#dropMisdated(batch, receivedSeconds);
    let held = entries.length;
    for (const other of this.#open) held += other.batch.entries.length;
    if (held > MAX_OPEN_ENTRIES * WIDTH) return { late, future, overLimit: timely };
    if (open.toSeconds > closedSeconds) this.#open.push(open);
    return modality === 'metrics'
      ? { late, ...this.#metrics.add(batch, receivedSeconds) }
      : { late, future, overLimit: 0 };
  }

  /** Drops the lines or spans that the services of `batch` dated ahead, if they are now on time. */
  #dropMisdated({ modality, services, latestSeconds }: Batch, receivedSeconds: number): number {
    let dropped = 0;
    for (const { batch, toSeconds } of this.#open) {
      if (batch.modality !== modality || !(toSeconds > receivedSeconds + CLOCK_TOLERANCE_SECONDS))
        continue;
      const nowDated = batch.services.map((name) => latestSeconds[services.indexOf(name)]!);
      const { entries } = batch;
      for (let at = 0; at < entries.length; at += WIDTH) {
        if (!isClockCorrected(entries[at + 1], nowDated[entries[at]!]!, receivedSeconds)) continue;
        dropped += recordsAt(batch, at);
        entries[at + 1] = -Infinity;
      }
    }
    return dropped;
  }

  /** The end of the step to close next, if there is one. */
  nextEnd(stepSeconds: number): number | undefined {
    const { closedSeconds, heardSeconds } = this.state;
    if (closedSeconds !== null && closedSeconds - max(Object.values(heardSeconds))! < EMPTY_SECONDS)
      return closedSeconds + stepSeconds;
    const earliest = min(this.#open, (open) => earliestAfter(open, closedSeconds ?? -Infinity));
    return earliest === undefined ? undefined : Math.ceil(earliest / stepSeconds) * stepSeconds;
  }

  /** Logs and traces are matched to the metrics' names, or with no metrics to `knownServices`. */
  close(
    timeSeconds: number,
    seconds: number,
    knownServices: string[],
  ): { step: RecordedStep; records: number } {
    const { state, naming } = this;
    const sighted = new Map(state.services.map((service) => [service.name, service]));
    function sight(name: string, modality: Batch['modality']): void {
      const hasMetrics = modality === 'metrics' || Boolean(sighted.get(name)?.hasMetrics);
      sighted.set(name, { name, heardSeconds: timeSeconds, hasMetrics });
    }
    const namerOf = (placed: Iterable<string>, known: string[]): NameOf =>
      this.places.see(placed, timeSeconds, serviceNamer(naming, known, ignore));
    const metrics = this.#metrics.close(
      [timeSeconds - seconds, timeSeconds],
      timeSeconds - seconds - Assembler.neededSeconds('metrics', seconds),
      namerOf(this.#metrics.services, []),
    );
    const { sampleSeconds } = metrics;
    const step: RecordedStep = {
      timeSeconds,
      seconds,
      sampleSeconds,
      values: [],
      templates: [],
      calls: [],
    };
    function put(service: string, modality: Batch['modality'], kind: string, value: number): void {
      const recorded = toRecordedPrecision(value);
      if (Number.isFinite(recorded)) step.values.push([service, modality, kind, recorded]);
    }
    for (const { service, kind, values } of metrics.series) {
      if (!Number.isNaN(values[0])) sight(service, 'metrics');
      put(service, 'metrics', kind, values[0]!);
    }
    if (metrics.points > 0) state.heardSeconds.metrics = timeSeconds;

    const measured = [...sighted.values()].filter((s) => s.hasMetrics).map((s) => s.name);
    const known = measured.length > 0 ? measured : [...knownServices];
    let records = metrics.points;
    const events = (['logs', 'traces'] as const).map((modality) => {
      const placed = this.#open.flatMap(({ batch }) =>
        batch.modality === modality ? batch.services : [],
      );
      const nameOf = namerOf(new Set(placed), known);
      const { binned, count } = this.#sumUp(modality, timeSeconds, seconds, nameOf);
      for (const [service, bins] of binned.values)
        if (bins.has(timeSeconds / seconds)) sight(service, modality);
      known.push(...binned.values.keys());
      if (count > 0) state.heardSeconds[modality] = timeSeconds;
      records += count;
      return binned;
    });

    this.#open = this.#open.filter((open) => open.toSeconds > timeSeconds);
    state.services = [...sighted.values()].filter(
      ({ heardSeconds }) => timeSeconds - heardSeconds <= Math.max(SIGHTING_SECONDS, 3 * seconds),
    );
    for (const service of metrics.released) put(service, 'metrics', RELEASE_KIND, 1);
    state.closedSeconds = timeSeconds;
    state.places = this.places.sightings;
    for (const { modality, kinds, values, templates = [], calls = [] } of events) {
      if (!this.#isCovered(modality, records > 0)) continue;
      for (const { name } of state.services) {
        const own = values.get(name)?.get(timeSeconds / seconds);
        kinds.forEach(([kind, whenEmpty], k) => put(name, modality, kind, own?.[k] ?? whenEmpty));
      }
      for (const t of templates) step.templates.push([t.service, t.template, t.perSecond]);
      for (const { caller, callee } of calls) step.calls.push([caller, callee]);
    }
    return { step, records };
  }

  /** Whether no record in the step just closed means none happened, rather than that none was sent. */
  #isCovered(modality: Binned['modality'], hadRecords: boolean): boolean {
    const heardSeconds = this.state.heardSeconds[modality];
    if (heardSeconds === undefined) return false;
    if (this.#open.some(({ batch }) => batch.modality === modality)) return true;
    const isAlive = hadRecords || this.#open.length > 0;
    return isAlive && this.state.closedSeconds! - heardSeconds < LULL_SECONDS;
  }

  #sumUp(
    modality: Binned['modality'],
    toSeconds: number,
    seconds: number,
    nameOf: NameOf,
  ): { binned: Binned; count: number } {
    let count = 0;
    const forEachDue = (visit: (batch: Batch, at: number, service: string) => void): void => {
      for (const { batch, fromSeconds } of this.#open) {
        if (batch.modality !== modality || fromSeconds > toSeconds) continue;
        const { entries } = batch;
        const names = batch.services.map(nameOf);
        for (let at = 0; at < entries.length; at += WIDTH) {
          const time = entries[at + 1]!;
          if (time <= toSeconds - seconds || time > toSeconds) continue;
          count += recordsAt(batch, at);
          const service = names[entries[at]!];
          if (service) visit(batch, at, service);
        }
      }
    };
    if (modality === 'logs') {
      const counter = logCounter(seconds, ignore);
      forEachDue((...entry) => counter.addCounted(linesAt(...entry)));
      return { binned: counter.finish(), count };
    }

    const sinceMicroseconds = (toSeconds - seconds - ORPHANS.seconds) * 1e6;
    const spans = this.#orphans.slice(-ORPHANS.most).filter((span) => {
      span.service = nameOf(span.service) ?? '';
      return span.service && span.endMicroseconds > sinceMicroseconds;
    });
    forEachDue((batch, at, service) => spans.push(spanAt(batch, at, service)));
    this.#orphans = [];
    let settled = 0;
    const summariser = spanSummariser(seconds, ignore, ({ caller }) => {
      const span = spans[settled++]!;
      if (span.parentId && caller === undefined) this.#orphans.push(span);
    });
    for (const span of spans) summariser.addOutline(span);
    return { binned: summariser.finish(), count };
  }
}
