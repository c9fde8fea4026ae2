// Raw series to one series for each service and kind. Rates are taken before anything is summed.
import { groups, max, median, min } from 'd3-array';
import { LATE } from '../grid.ts';
import type { Mapping } from '../mapping.ts';
import { hasValues, requireRoom, type Recording, type Series } from '../recording.ts';
import type { RawSeries } from '../records.ts';
import { histogramQuantiles } from './histogram.ts';
import { isDoubleReport, meaningReader, type Meaning } from './metric-meaning.ts';

const PERCENTILES = [50, 90, 99];

type Samples = Pick<RawSeries, 'times' | 'values'>;

/** A raw series on the common times, as a rate if it is a counter. */
export type Member = Meaning & Pick<RawSeries, 'labels' | 'values'>;

/** A counter's first sample gives no rate, as its past is unknown. After a reset, it counts from zero. */
export function ratesOf({ times, values }: Samples): Float64Array {
  let last = -1;
  return values.map((value, i) => {
    if (Number.isNaN(value)) return NaN;
    const before = last;
    last = i;
    if (before < 0) return NaN;
    return (
      (value >= values[before]! ? value - values[before]! : value) / (times[i]! - times[before]!)
    );
  });
}

export const usualGap = (times: Float64Array): number | undefined =>
  median(times.subarray(1), (time, i) => time - times[i]!);

/** The mean of a series in each step up to a time of `grid`; failing that, a sample still current. */
export function resample({ times, values }: Samples, grid: Float64Array): Float64Array {
  let currentSeconds: number | undefined;
  let next = 0;
  return grid.map((time) => {
    const from = next;
    let [sum, count] = [0, 0];
    for (; next < times.length && times[next]! <= time; next++) {
      if (Number.isNaN(values[next])) continue;
      sum += values[next]!;
      count++;
    }
    if (next > from) return sum / count;
    if (next === 0) return NaN;
    currentSeconds ??= LATE * (usualGap(times) ?? 0);
    return time - times[next - 1]! < currentSeconds ? values[next - 1]! : NaN;
  });
}

/** One wide table keeps its own times. Series scraped at their own moments meet on multiples of the step. */
function commonTimes(raw: RawSeries[], subject: string): Pick<Recording, 'times' | 'stepSeconds'> {
  const distinct = [...new Set(raw.map(({ times }) => times))];
  const gap =
    median(distinct, usualGap) ??
    usualGap(Float64Array.from(new Set(distinct.map((times) => times[0]!))).sort()) ??
    1;
  if (distinct.length === 1) return { times: distinct[0]!, stepSeconds: gap };
  const stepSeconds = Math.max(1, Math.round(gap));
  const first = Math.ceil(min(distinct, (times) => times[0])! / stepSeconds);
  const length = Math.ceil(max(distinct, (times) => times.at(-1))! / stepSeconds) - first + 1;
  requireRoom(length * raw.length, subject);
  return { times: Float64Array.from({ length }, (_, i) => (first + i) * stepSeconds), stepSeconds };
}

function combine(members: Member[], mean: boolean): Float32Array {
  if (members.length === 1) return new Float32Array(members[0]!.values);
  return new Float32Array(members[0]!.values.length).map((_, row) => {
    let [sum, count] = [0, 0];
    for (const { values } of members) {
      if (Number.isNaN(values[row])) continue;
      sum += values[row]!;
      count++;
    }
    return count === 0 ? NaN : mean ? sum / count : sum;
  });
}

export function seriesOfService(service: string, members: Member[]): Series[] {
  const byKind = new Map<string, Float32Array>();
  const metrics = groups(members, ({ name, rollUp }) => `${rollUp}/${name}`).map(([, own]) => own);
  // Where a service has both `load` and `workload`, they are different metrics.
  const isExact = ([first]: Member[]): number => Number(first!.name === first!.kind);
  let failures: Member[] = [];
  for (const own of metrics.toSorted((a, b) => isExact(b) - isExact(a))) {
    const { name, kind, rollUp } = own[0]!;
    if (rollUp === 'histogram') {
      const buckets = own.map(({ labels, bound, values }) => ({
        owner: JSON.stringify(Object.entries({ ...labels, le: '' }).toSorted()),
        bound,
        values,
      }));
      const shares = PERCENTILES.map((percent) => percent / 100);
      histogramQuantiles(buckets, shares).forEach((values, q) => {
        const taken = byKind.has(`${kind}-${PERCENTILES[q]}`);
        byKind.set(`${taken ? name : kind}-${PERCENTILES[q]}`, values);
      });
    } else {
      if (kind === 'workload' && !byKind.has(kind)) failures = own.filter(({ failed }) => failed);
      byKind.set(byKind.has(kind) ? name : kind, combine(own, rollUp === 'mean'));
    }
  }
  if (failures.length > 0 && !byKind.has('error')) byKind.set('error', combine(failures, false));
  return [...byKind].map(([kind, values]) => {
    for (let row = 0; row < values.length; row++)
      if (Math.abs(values[row]!) === Infinity) values[row] = NaN;
    return { service, modality: 'metrics', kind, values };
  });
}

/** Undefined if nothing has a value. */
export function rollUpMetrics(
  all: RawSeries[],
  mapping: Mapping,
  subject: string,
  note: (text: string) => void,
): Recording | undefined {
  const raw = all.filter((series) => !isDoubleReport(series));
  if (raw.length < all.length)
    note('series with reporter="source" or container="POD" skipped: they repeat others');
  if (raw.length === 0) return undefined;
  const { times, stepSeconds } = commonTimes(raw, subject);
  const meaningOf = meaningReader(raw, mapping);
  const made = groups(raw, ({ service }) => service).flatMap(([service, own]) => {
    const members = own.map((source): Member => {
      const member = { ...source, ...meaningOf(source) };
      if (member.isCounter) {
        member.values = ratesOf(member);
        note(`${member.name} is read as a counter`);
      }
      if (member.times !== times) member.values = resample(member, times);
      return member;
    });
    return seriesOfService(service, members);
  });
  const series = made.filter(hasValues);
  if (series.length < made.length) note('series with no values skipped');
  return series.length > 0 ? { times, stepSeconds, series } : undefined;
}
