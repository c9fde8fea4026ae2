import { cumsum, range } from 'd3-array';
import { z } from 'zod';
import { parseMetricName } from '../meaning/metric-names.ts';
import { declaredUnit } from '../meaning/units.ts';
import type { Labels, MetricSource, Sink } from '../records.ts';
import { serviceOfLabels } from '../service-names.ts';
import {
  attributes,
  enumerated,
  forEachValid,
  items,
  listOf,
  numeric,
  text,
  time,
  zeroOr,
} from './otlp-values.ts';

const NO_RECORDED_VALUE = 1;
/**
 * An exponential histogram rescales as it goes, so its counts are moved into fixed half-octaves:
 * for durations from a microsecond to over four hours, and for the rest up to a million million.
 */
const HALF_OCTAVES = { seconds: range(-40, 29), other: range(-28, 81) };

const anyPoint = z.object({
  attributes,
  startTimeUnixNano: time,
  timeUnixNano: time,
  flags: zeroOr,
});
const numberPointSchema = anyPoint.extend({
  asDouble: numeric.nullish(),
  asInt: numeric.nullish(),
});

/** Of a histogram of either kind, or of a summary. */
const pointSchema = anyPoint.extend({
  count: zeroOr,
  sum: numeric.nullish(),
  bucketCounts: listOf(numeric),
  explicitBounds: listOf(numeric),
  scale: zeroOr,
  zeroCount: zeroOr,
  positive: z.object({ offset: zeroOr, bucketCounts: listOf(numeric) }).nullish(),
  quantileValues: listOf(z.object({ quantile: zeroOr, value: zeroOr })),
});
type Point = z.output<typeof pointSchema>;

const data = z
  .object({
    dataPoints: items,
    aggregationTemporality: enumerated,
    isMonotonic: z.boolean().nullish(),
  })
  .nullish();

export const metricSchema = z.object({
  name: z.string().min(1),
  unit: text,
  gauge: data,
  sum: data,
  histogram: data,
  exponentialHistogram: data,
  summary: data,
});
type Metric = z.output<typeof metricSchema>;

/** Each bound with the count at or below it, as Prometheus keeps a histogram. */
type Buckets = [bound: number, count: number][];

function explicitBuckets({ bucketCounts, explicitBounds }: Point): Buckets {
  if (explicitBounds.length === 0) return [];
  return Array.from(cumsum(bucketCounts), (count, i) => [explicitBounds[i] ?? Infinity, count]);
}

function halfOctavesOf({ name, unit }: Metric): number[] {
  const found = declaredUnit(unit) ?? parseMetricName(name).unit;
  if (!found?.isTime) return HALF_OCTAVES.other;
  return HALF_OCTAVES.seconds.map((half) => half - Math.round(2 * Math.log2(found.factor)));
}

function exponentialBuckets(point: Point, halfOctaves: number[]): Buckets {
  const { positive, scale, zeroCount, count } = point;
  const below = [0, ...cumsum(positive?.bucketCounts ?? [])];
  const bounded = halfOctaves.map((half): Buckets[number] => {
    // Bucket `index` begins at 2 ** (index / 2 ** scale). One that is wider than ours is shared out.
    const place = (half / 2) * 2 ** scale - (positive?.offset ?? 0);
    const within = Math.max(0, Math.min(place, below.length - 1));
    const [before, after] = [below[Math.floor(within)]!, below[Math.ceil(within)]!];
    return [2 ** (half / 2), zeroCount + before + (after - before) * (within % 1)];
  });
  return [...bounded, [Infinity, count]];
}

type Adder = (
  suffix: string,
  type: MetricSource['type'],
  value: number,
  part?: Pick<MetricSource, 'le' | 'quantile'>,
) => void;

/** `shared` labels are the resource's and the scope's, and `writer` is a hash of the resource. */
export function decodeMetric(metric: Metric, shared: Labels, writer: number, sink: Sink): void {
  const { name, unit, gauge, sum, histogram, exponentialHistogram, summary } = metric;
  const body = gauge ?? sum ?? histogram ?? exponentialHistogram ?? summary;
  if (!body || !sink.series) return;
  const isDelta = /^1$|DELTA/.test(body.aggregationTemporality);
  const counted = isDelta ? 'delta' : 'counter';
  const halfOctaves = exponentialHistogram && halfOctavesOf(metric);

  function adderFor(point: z.output<typeof anyPoint>): Adder {
    const labels = { ...shared, ...point.attributes };
    const service = serviceOfLabels(labels);
    return (suffix, type, value, { le, quantile } = {}) =>
      sink.series!({ service, metric: name + suffix, labels, type, unit, writer, le, quantile })(
        point.timeUnixNano,
        point.flags & NO_RECORDED_VALUE ? NaN : value,
        point.startTimeUnixNano,
      );
  }

  if (gauge || sum) {
    const type = sum && (sum.isMonotonic || isDelta) ? counted : 'gauge';
    return forEachValid(numberPointSchema, body.dataPoints, sink, (point) =>
      adderFor(point)('', type, point.asDouble ?? point.asInt ?? NaN),
    );
  }
  forEachValid(pointSchema, body.dataPoints, sink, (point) => {
    const add = adderFor(point);
    add('_count', counted, point.count);
    for (const { quantile, value } of point.quantileValues)
      add('', 'gauge', value, { quantile: String(quantile) });
    const buckets = halfOctaves ? exponentialBuckets(point, halfOctaves) : explicitBuckets(point);
    for (const [bound, count] of buckets) add('_bucket', counted, count, { le: String(bound) });
    if (buckets.length === 0 && typeof point.sum === 'number') add('_sum', counted, point.sum);
  });
}
