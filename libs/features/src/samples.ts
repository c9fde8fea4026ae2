import { groupOf, SPARSE_KINDS, type Row } from '@forewarn/telemetry';
import { channelKey, type FeatureSchema } from './feature-schema.ts';

/** One service's part of a row. */
export interface Samples {
  /** One per channel. */
  values: number[];
  /** Whether it has a metric other than a zero error count, which could as well be absent. */
  measured: boolean;
  /** Whether its metrics show that it serves requests, so that an absent error count is zero. */
  serving: boolean;
}

/** Sorts a row's values by service and channel, leaving out services that report nothing. */
export function sampleReader({ channels }: FeatureSchema): (row: Row) => Map<string, Samples> {
  const channelIndex = new Map(channels.map((channel, c) => [channelKey(channel), c]));
  const indices = new WeakMap<Row['series'], number[]>();
  const isMetric = channels.map(({ modality }) => modality === 'metrics');
  const isSparse = channels.map(({ kind }) => SPARSE_KINDS.has(kind));
  const showsServing = channels.map(
    (channel, c) => isMetric[c]! && ['traffic', 'latency'].includes(groupOf(channel)),
  );
  const missing = channels.map(() => NaN);
  return ({ series, values }) => {
    if (!indices.has(series))
      indices.set(
        series,
        series.map((s) => channelIndex.get(channelKey(s)) ?? -1),
      );
    const samples = new Map<string, Samples>();
    indices.get(series)!.forEach((c, i) => {
      const value = values[i]!;
      if (c < 0 || !Number.isFinite(value)) return;
      const { service } = series[i]!;
      let sample = samples.get(service);
      if (!sample)
        samples.set(service, (sample = { values: [...missing], measured: false, serving: false }));
      sample.values[c] = value;
      sample.measured ||= isMetric[c]! && (value !== 0 || !isSparse[c]);
      sample.serving ||= showsServing[c]!;
    });
    for (const [service, sample] of samples) {
      if (sample.measured) continue;
      sample.values = sample.values.map((v, c) => (isMetric[c] ? NaN : v));
      if (sample.values.every(Number.isNaN)) samples.delete(service);
    }
    return samples;
  };
}
