import { cumsum, range } from 'd3-array';
import { z } from 'zod';
import { lookUp } from '../mapping.ts';
import { SECONDS_PER_UNIT } from '../quantities.ts';
import type { Labels, MetricSource, Sink } from '../records.ts';
import { serviceOfLabels } from '../service-names.ts';
import { attributes, enumerated, listOf, numeric, time } from './otlp-values.ts';

const NO_RECORDED_VALUE = 1;
/** An exponential histogram rescales as it goes, so its counts are moved into fixed half-octaves. */
const HALF_OCTAVES = range(-28, 41);

const pointSchema = z.object({
  attributes,
  startTimeUnixNano: time,
  timeUnixNano: time,
  flags: numeric.default(0),
  asDouble: numeric.optional(),
  asInt: numeric.optional(),
  count: numeric.default(0),
  bucketCounts: listOf(numeric),
  explicitBounds: listOf(numeric),
  scale: numeric.default(0),
  zeroCount: numeric.default(0),
  positive: z.object({ offset: numeric.default(0), bucketCounts: listOf(numeric) }).nullish(),
  quantileValues: listOf(z.object({ quantile: numeric.default(0), value: numeric.default(0) })),
});
type Point = z.output<typeof pointSchema>;

const data = z
  .object({
    dataPoints: listOf(pointSchema),
    aggregationTemporality: enumerated,
    isMonotonic: z.boolean().default(false),
  })
  .nullish();

export const metricSchema = z.object({
  name: z.string(),
  unit: z.string().default(''),
  gauge: data,
  sum: data,
  histogram: data,
  exponentialHistogram: data,
  summary: data,
});

/** Each bound with the count at or below it, as Prometheus keeps a histogram. */
function explicitBuckets({ bucketCounts, explicitBounds }: Point): [number, number][] {
  return Array.from(cumsum(bucketCounts), (count, i) => [explicitBounds[i] ?? Infinity, count]);
}

function exponentialBuckets({ positive, scale, zeroCount, count }: Point): [number, number][] {
  const below = cumsum(positive?.bucketCounts ?? []);
  const bounded = HALF_OCTAVES.map((half): [number, number] => {
    // Bucket `index` ends at 2 ** ((index + 1) / 2 ** scale).
    const last = Math.floor((half / 2) * 2 ** scale) - 1 - (positive?.offset ?? 0);
    return [2 ** (half / 2), zeroCount + (below[Math.min(last, below.length - 1)] ?? 0)];
  });
  return [...bounded, [Infinity, count]];
}

export function decodeMetric(
  metric: z.output<typeof metricSchema>,
  resource: Labels,
  sink: Sink,
): void {
  const { name, gauge, sum, histogram, exponentialHistogram, summary } = metric;
  const body = gauge ?? sum ?? histogram ?? exponentialHistogram ?? summary;
  if (!body || !sink.series) return;
  const toSeconds = lookUp(SECONDS_PER_UNIT, metric.unit) ?? 1;
  const isDelta = /^1$|DELTA/.test(body.aggregationTemporality);
  const counted = isDelta ? 'rate' : 'counter';

  for (const point of body.dataPoints) {
    const labels = { ...resource, ...point.attributes };
    const service = serviceOfLabels(labels);
    const intervalSeconds = point.timeUnixNano - point.startTimeUnixNano || NaN;
    const add = (suffix: string, type: MetricSource['type'], value: number, more?: Labels): void =>
      sink.series!({
        service,
        metric: name + suffix,
        labels: more ? { ...labels, ...more } : labels,
        type,
      })(
        point.timeUnixNano,
        point.flags & NO_RECORDED_VALUE ? NaN : type === 'rate' ? value / intervalSeconds : value,
      );

    if (gauge || sum) {
      const type = sum && (sum.isMonotonic || isDelta) ? counted : 'gauge';
      add('', type, (point.asDouble ?? point.asInt ?? NaN) * toSeconds);
      continue;
    }
    add('_count', counted, point.count);
    for (const { quantile, value } of point.quantileValues)
      add('', 'gauge', value * toSeconds, { quantile: String(quantile) });
    if (summary) continue;
    for (const [bound, count] of (histogram ? explicitBuckets : exponentialBuckets)(point))
      add('_bucket', counted, count, { le: String(bound * toSeconds) });
  }
}
