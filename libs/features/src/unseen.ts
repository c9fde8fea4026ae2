// Which services cannot be seen. A model takes a series with no samples for a calm one.
import { groupOf, type Channel, type KindGroup } from '@forewarn/telemetry';
import type { FeatureSetting } from './feature-schema.ts';
import { statusesIn, type FeatureState } from './feature-state.ts';
import { isAlwaysReported } from './missing.ts';

/** For how many seconds each has been so. */
export type Unseen = ReadonlyMap<string, number>;

const traitsOf = (channel: Channel): { isMetric: boolean; group: KindGroup } => ({
  isMetric: channel.modality === 'metrics',
  group: groupOf(channel),
});

/**
 * A service is unseen when most of its metrics have stopped, or a series that was abnormal has. Its
 * counts of lines and spans go on as zeros, so they show it only if it has no metrics.
 */
export function unseenReader({
  features,
  scoring,
}: FeatureSetting): (state: FeatureState) => Unseen {
  return (state) => {
    const unseen = new Map<string, number>();
    for (const [service, slots] of statusesIn(state)) {
      if (!slots.some((series) => series?.idle)) continue;
      const own = slots.flatMap((series, c) => {
        const channel = series?.channel ?? features.channels[c]!;
        return series && isAlwaysReported(channel) ? { series, ...traitsOf(channel) } : [];
      });
      const idle = own.filter(({ series }) => series.idle > 0);
      // With no requests there is no latency, so that has stopped only if the count of requests has too.
      const stopped = idle.filter(
        ({ group, isMetric }) =>
          group !== 'latency' ||
          idle.some((other) => other.group === 'traffic' && other.isMetric === isMetric),
      );
      const hasMetrics = own.some(({ isMetric }) => isMetric);
      const isTelling = ({ isMetric }: { isMetric: boolean }): boolean => isMetric || !hasMetrics;
      const telling = own.filter(isTelling);
      const isMostlyLost =
        idle.filter(isTelling).length === telling.length ||
        stopped.filter(isTelling).length > scoring.silence.missingShare * telling.length;
      const hidden = isMostlyLost
        ? idle.filter(isTelling)
        : stopped.filter(({ series }) => series.wasAbnormal);
      if (hidden.length === 0) continue;
      const rows = Math.min(...hidden.map(({ series }) => series.idle));
      unseen.set(service, rows * features.plan.stepSeconds);
    }
    return unseen;
  };
}
