// The latest samples of each raw series, rolled up a step at a time as a file's are all at once.
import { bisectLeft, bisectRight, median } from 'd3-array';
import { meaningReader, type Meaning } from '../aggregate/metric-meaning.ts';
import { ratesOf, resample, seriesOfService, usualGap, type Member } from '../aggregate/roll-up.ts';
import { hashOf } from '../hash.ts';
import type { Mapping } from '../mapping.ts';
import type { Series } from '../recording.ts';
import type { Labels } from '../records.ts';
import { isPoint, partKey, WIDTH, type Batch } from './batch.ts';

/** Samples kept from before a step: for a counter's rate, and to know how often the series comes. */
const PAST_SAMPLES = 3;

interface OpenSeries {
  service: string;
  member: Member;
  isPoint: boolean;
  times: number[];
  values: number[];
}

export class OpenMetrics {
  readonly #series = new Map<number, OpenSeries>();

  constructor(
    private readonly mapping: Mapping,
    private readonly maxSeries: number,
  ) {}

  /** Of a series' samples at one time, the last counts. Returns how many points found no room. */
  add({ services, parts, entries }: Batch): number {
    const keys = parts.map(partKey);
    let meanings: Meaning[] | undefined;
    let overLimit = 0;
    for (let at = 0; at < entries.length; at += WIDTH) {
      const [time, p, owner] = [entries[at + 1]!, entries[at + 2]!, entries[at + 3]!];
      const id = hashOf(keys[p]!, owner);
      let series = this.#series.get(id);
      if (!series) {
        const counted = isPoint(parts[p]!);
        if (this.#series.size >= this.maxSeries) {
          overLimit += Number(counted);
          continue;
        }
        meanings ??= this.#meaningsOf(parts);
        const labels: Labels = { owner: String(owner) };
        const member = { ...meanings[p]!, labels, values: NONE };
        series = {
          service: services[entries[at]!]!,
          member,
          isPoint: counted,
          times: [],
          values: [],
        };
        this.#series.set(id, series);
      }
      const { times, values } = series;
      if (time > times[times.length - 1]!) {
        times.push(time);
        values.push(entries[at + 4]!);
        continue;
      }
      const place = bisectLeft(times, time);
      const replaced = Number(times[place] === time);
      times.splice(place, replaced, time);
      values.splice(place, replaced, entries[at + 4]!);
    }
    return overLimit;
  }

  #meaningsOf(parts: Batch['parts']): Meaning[] {
    const sources = parts.map((part) => ({ ...part, service: '' }));
    return sources.map(meaningReader(sources, this.mapping));
  }

  /** Each series has one value. Samples from before `forgetSeconds` play no part, and are dropped. */
  close(
    [fromSeconds, toSeconds]: [number, number],
    forgetSeconds: number,
    nameOf: (name: string) => string | undefined,
  ): { series: Series[]; points: number; sampleSeconds: number } {
    const grid = Float64Array.of(fromSeconds, toSeconds);
    const byService = new Map<string, Member[]>();
    const gaps: number[] = [];
    let points = 0;
    for (const [id, open] of this.#series) {
      const { service, member, times, values } = open;
      const before = bisectRight(times, fromSeconds);
      const stale = Math.max(before - PAST_SAMPLES, bisectRight(times, forgetSeconds));
      const due = bisectRight(times, toSeconds);
      if (open.isPoint) points += due - before;
      times.splice(0, stale);
      values.splice(0, stale);
      if (times.length === 0) this.#series.delete(id);
      const name = due > stale && nameOf(service);
      if (!name) continue;

      const samples = {
        times: new Float64Array(times.slice(0, due - stale)),
        values: new Float64Array(values.slice(0, due - stale)),
      };
      if (member.isCounter) samples.values = ratesOf(samples) as typeof samples.values;
      member.values = resample(samples, grid).slice(1);
      if (!byService.has(name)) {
        byService.set(name, []);
        gaps.push(usualGap(samples.times) ?? NaN);
      }
      byService.get(name)!.push(member);
    }
    const series = [...byService].flatMap(([name, members]) => seriesOfService(name, members));
    return { series, points, sampleSeconds: median(gaps) ?? 0 };
  }
}

const NONE = new Float64Array();
