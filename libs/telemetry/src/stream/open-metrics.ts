// The latest samples of each raw series, rolled up a step at a time as a file's are all at once.
import { bisectLeft, bisectRight, median } from 'd3-array';
import {
  deltaRates,
  IDLE_SECONDS,
  NO_WRITER,
  usualInterval,
  type Writer,
} from '../aggregate/deltas.ts';
import { zeroBeforeFirstErrors } from '../aggregate/first-errors.ts';
import { signOf, statesReleases, timesShown, VersionWatch } from '../aggregate/release-signs.ts';
import {
  byProcess,
  isSameSample,
  resample,
  startsAtEachPoint,
  usualGap,
  type Samples,
} from '../aggregate/samples.ts';
import { membersOf, seriesOfService, type Member } from '../aggregate/service-series.ts';
import { hashOf } from '../hash.ts';
import type { Mapping } from '../mapping.ts';
import { EXPORTERS } from '../meaning/exporters.ts';
import type { MetricPart, Origin } from '../meaning/identify.ts';
import { meaningReader, type Meaning } from '../meaning/meaning.ts';
import type { Series } from '../recording.ts';
import { isPoint, originsOf, partKey, WIDTH, type Batch } from './batch.ts';
import { CLOCK_TOLERANCE_SECONDS, isClockCorrected } from './clock-correction.ts';

/** Samples kept from before a step: for a counter's rate, and to know how often the series comes. */
const PAST_SAMPLES = 3;

interface OpenSeries {
  service: string;
  part: MetricPart;
  meaning: Meaning;
  origin: Origin;
  isPoint: boolean;
  sign: ReturnType<typeof signOf>;
  /** Whether the watch on versions has seen a sample of it. */
  isWatched: boolean;
  firstSeconds: number;
  times: number[];
  values: number[];
  starts: number[];
}

const isDelta = ({ part }: OpenSeries): boolean => part.type === 'delta';

type OpenWriter = Writer & { exports: number[] };

/** Puts a sample in its place in time, or in that of the same sample sent before. */
function insert(series: OpenSeries, time: number, value: number, start: number): void {
  const { times, values, starts } = series;
  if (time > times[times.length - 1]!) {
    times.push(time);
    values.push(value);
    starts.push(start);
    return;
  }
  let place = bisectLeft(times, time);
  const isSame = (at: number): boolean =>
    isSameSample(isDelta(series), [starts[at]!, values[at]!], [start, value]);
  while (times[place] === time && !isSame(place)) place++;
  const replaced = Number(times[place] === time);
  times.splice(place, replaced, time);
  values.splice(place, replaced, value);
  starts.splice(place, replaced, start);
  series.firstSeconds = Math.min(series.firstSeconds, time);
}

const samplesOf = ({ times, values, starts }: OpenSeries, length?: number): Samples => ({
  times: new Float64Array(times.slice(0, length)),
  values: new Float64Array(values.slice(0, length)),
  starts: starts.every(Number.isNaN) ? undefined : new Float64Array(starts.slice(0, length)),
});

/**
 * A batch that release 0.1.0 stored knows its series by other hashes, so its last samples would count
 * beside their own successors. They count only where no newer batch has the kind.
 */
const givingWay = (meaning: Meaning): Meaning => ({
  ...meaning,
  uses: meaning.uses.map((use) => ({ ...use, exporter: EXPORTERS.length + use.exporter })),
});

export class OpenMetrics {
  readonly #series = new Map<number, OpenSeries>();
  readonly #writers = new Map<number, OpenWriter>();
  readonly #versions = new VersionWatch();

  constructor(
    private readonly mapping: Mapping,
    private readonly maxSeries: number,
  ) {}

  /** The placed names of the series that are remembered. */
  get services(): Set<string> {
    const services = new Set<string>();
    for (const { service } of this.#series.values()) services.add(service);
    return services;
  }

  /** Returns how many points found no room, and how many earlier ones proved to be dated ahead. */
  add(batch: Batch, receivedSeconds: number): { overLimit: number; future: number } {
    const { services, parts, entries, starts } = batch;
    const keys = parts.map(partKey);
    let meanings: Meaning[] | undefined;
    let originOf: ((id: number) => Origin) | undefined;
    let [overLimit, future] = [0, 0];
    for (let at = 0; at < entries.length; at += WIDTH) {
      const [time, p, originId] = [entries[at + 1]!, entries[at + 2]!, entries[at + 3]!];
      const id = hashOf(keys[p]!, originId);
      let series = this.#series.get(id);
      if (!series) {
        const counted = isPoint(parts[p]!);
        if (this.#series.size >= this.maxSeries) {
          overLimit += Number(counted);
          continue;
        }
        meanings ??= parts.map(meaningReader(parts, this.mapping));
        originOf ??= originsOf(batch);
        const origin = originOf(originId);
        series = {
          service: services[entries[at]!]!,
          part: parts[p]!,
          meaning: batch.origins ? meanings[p]! : givingWay(meanings[p]!),
          origin,
          isPoint: counted,
          sign: signOf(meanings[p]!, origin),
          isWatched: false,
          firstSeconds: time,
          times: [],
          values: [],
          starts: [],
        };
        this.#series.set(id, series);
      }
      if (isClockCorrected(series.times.at(-1), time, receivedSeconds))
        future += this.#dropMisdated(series, receivedSeconds);
      insert(series, time, entries[at + 4]!, starts?.[at / WIDTH] ?? NaN);
      if (series.isPoint) this.#hear(series, time);
    }
    return { overLimit, future };
  }

  /** A counter loses its past too, since the time between that and its next sample is not known. */
  #dropMisdated(series: OpenSeries, nowSeconds: number): number {
    const { times, values, starts, meaning, origin } = series;
    const past = bisectRight(times, nowSeconds);
    const dropped = series.isPoint ? times.length - past : 0;
    for (const column of [times, values, starts]) column.length = meaning.isCounter ? 0 : past;
    const exports = this.#writers.get(origin.writer)?.exports ?? [];
    exports.length = bisectRight(exports, nowSeconds + CLOCK_TOLERANCE_SECONDS);
    return dropped;
  }

  #hear(series: OpenSeries, time: number): void {
    const { origin } = series;
    if (!origin.writer) return;
    let writer = this.#writers.get(origin.writer);
    if (!writer) this.#writers.set(origin.writer, (writer = { exports: [], alwaysSends: false }));
    writer.alwaysSends ||= !isDelta(series);
    const place = bisectLeft(writer.exports, time);
    if (writer.exports[place] !== time) writer.exports.splice(place, 0, time);
  }

  /** Drops the samples that no step from `fromSeconds` on needs. */
  #forget(fromSeconds: number, forgetSeconds: number): void {
    const idleSeconds = fromSeconds - IDLE_SECONDS;
    for (const [id, series] of this.#series) {
      const { times, values, starts } = series;
      let stale = bisectRight(times, forgetSeconds);
      // An idle delta is remembered by its last point, so that it goes on as zero.
      if (isDelta(series) && times[stale - 1]! > idleSeconds) stale--;
      // Where processes share a series, each needs its own past.
      const isOneProcess =
        starts.every((start) => Object.is(start, starts[0])) || startsAtEachPoint(series);
      if (!isDelta(series) && isOneProcess)
        stale = Math.max(stale, bisectRight(times, fromSeconds) - PAST_SAMPLES);
      for (const column of [times, values, starts]) column.splice(0, stale);
      if (times.length === 0) this.#series.delete(id);
    }
    for (const [id, { exports }] of this.#writers) {
      const stale = bisectRight(exports, forgetSeconds);
      exports.splice(0, exports[stale - 1]! > idleSeconds ? stale - 1 : stale);
      if (exports.length === 0) this.#writers.delete(id);
    }
  }

  /** The services whose samples in a step show a release. */
  #released(
    [fromSeconds, toSeconds]: [number, number],
    nameOf: (name: string) => string | undefined,
  ): string[] {
    const seconds = toSeconds - fromSeconds;
    const released = new Set<string>();
    const due: Parameters<VersionWatch['see']>[] = [];
    this.#versions.forget(fromSeconds, seconds);
    for (const open of this.#series.values()) {
      const { origin, times, values, sign } = open;
      const name = (sign || origin.versions) && nameOf(open.service);
      if (!name) continue;
      const [first, end] = [bisectRight(times, fromSeconds), bisectRight(times, toSeconds)];
      const isInStep = (time: number): boolean => time > fromSeconds && time <= toSeconds;
      if (sign && first < end && timesShown(sign, open, seconds).some(isInStep)) released.add(name);
      // Earlier samples are seen too, where they came late or an assembler has been restored.
      for (let i = open.isWatched ? first : 0; i < end; i++) {
        if (Number.isNaN(values[i])) continue;
        for (const version of origin.versions ?? [])
          due.push([name, version, times[i]!, open.isWatched, seconds]);
        open.isWatched = true;
      }
    }
    for (const sighting of due.sort((a, b) => a[2] - b[2] || Number(a[3]) - Number(b[3])))
      if (this.#versions.see(...sighting) && sighting[2] > fromSeconds) released.add(sighting[0]);
    return [...released];
  }

  /** Each series has one value. Samples from before `forgetSeconds` play no part, and are dropped. */
  close(
    [fromSeconds, toSeconds]: [number, number],
    forgetSeconds: number,
    nameOf: (name: string) => string | undefined,
  ): { series: Series[]; released: string[]; points: number; sampleSeconds: number } {
    this.#forget(fromSeconds, forgetSeconds);
    const grid = Float64Array.of(fromSeconds, toSeconds);
    const byService = new Map<string, Member[]>();
    const gaps: number[] = [];
    const withZero = zeroBeforeFirstErrors(this.#series.values(), (open) => samplesOf(open));
    let points = 0;
    for (const open of this.#series.values()) {
      const { service, meaning, origin, times } = open;
      if (statesReleases(meaning)) continue;
      const due = bisectRight(times, toSeconds);
      if (open.isPoint) points += due - bisectRight(times, fromSeconds);
      const name = (due > 0 || isDelta(open)) && nameOf(service);
      if (!name) continue;

      const writer = this.#writers.get(origin.writer) ?? NO_WRITER;
      const isFirst = !byService.has(name);
      if (isFirst) byService.set(name, []);
      let values: Member['values'][];
      if (isDelta(open)) {
        const samples = samplesOf(open);
        values = [deltaRates(samples, writer, grid.subarray(1), toSeconds - fromSeconds)];
        if (isFirst) gaps.push(usualInterval(samples, writer) ?? NaN);
      } else {
        const { isCounter } = meaning;
        const samples = isCounter ? withZero(open, samplesOf(open, due)) : samplesOf(open, due);
        const processes = byProcess(samples, isCounter, writer.exports);
        values = processes.map((own) => resample(own, grid).slice(1));
        if (isFirst) gaps.push(usualGap(processes[0]!.times) ?? NaN);
      }
      byService.get(name)!.push(...membersOf(open, values));
    }
    const series = [...byService].flatMap(([name, members]) => seriesOfService(name, members));
    const released = this.#released([fromSeconds, toSeconds], nameOf);
    return { series, released, points, sampleSeconds: median(gaps) ?? 0 };
  }
}
