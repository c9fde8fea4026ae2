// What the series of one kind do across the services, at one time.
import type { Pooled } from '@forewarn/contracts';
import type { Channel } from '@forewarn/telemetry';
import { quickselect } from 'd3-array';
import type { SeriesMemory } from './series.ts';
import type { ServiceMemory } from './service.ts';

/** Sizes, from 0 up. */
export interface Common {
  rise: number;
  drift: number;
}

/** Each answer is worked out when it is first asked for. */
export interface Peers {
  count(channel: Channel): number;
  /** The middle one of their typical sizes, or NaN. */
  typical(channel: Channel): number;
  /** What many of them have risen by, if they are enough to tell. */
  common(channel: Channel): Common;
  /** How much more traffic a service has or, if that is not counted, most services do. */
  trafficOf(service: ServiceMemory): Common;
}

const NONE: Common = { rise: 0, drift: 0 };

/** The value that `countOf(n)` of the n reach, by default more than half. */
function reached(
  all: SeriesMemory[],
  valueOf: (series: SeriesMemory) => number,
  countOf = (n: number): number => (n >> 1) + 1,
): number {
  const values: number[] = [];
  for (const series of all) {
    const value = valueOf(series);
    if (!Number.isNaN(value)) values.push(value);
  }
  const place = values.length - countOf(values.length);
  return place >= 0 ? quickselect(values, place)[place]! : NaN;
}

const isCurrent = ({ isKnown, idle }: SeriesMemory): boolean => isKnown && idle === 0;
const riseOf = ({ change }: SeriesMemory): number => Math.max(0, change.short, change.long);

const commonOf = (all: SeriesMemory[], countOf?: (n: number) => number): Common => ({
  rise: reached(all, riseOf, countOf) || 0,
  drift: reached(all, ({ change }) => Math.max(change.drift, change.climbed), countOf) || 0,
});

export function peersOf(
  memory: Map<string, ServiceMemory>,
  { minPeers, commonShare, minCommon }: Pooled['explained'],
): Peers {
  const many = (n: number): number => Math.max(minCommon, Math.ceil(commonShare * n));
  const kinds = new Map<string, { all: SeriesMemory[]; typical?: number; common?: Common }>();
  const traffic: SeriesMemory[] = [];
  for (const service of memory.values())
    for (const series of service.series) {
      const { kind } = series.channel;
      if (kinds.has(kind)) kinds.get(kind)!.all.push(series);
      else kinds.set(kind, { all: [series], typical: undefined, common: undefined });
      if (series.role === 'traffic') traffic.push(series);
    }
  let systemTraffic: Common | undefined;
  return {
    count: ({ kind }) => kinds.get(kind)!.all.length,
    typical({ kind }) {
      const peers = kinds.get(kind)!;
      return (peers.typical ??= reached(peers.all, ({ typical }) => typical));
    },
    common({ kind }) {
      const peers = kinds.get(kind)!;
      if (peers.all.length < minPeers) return NONE;
      return (peers.common ??= commonOf(peers.all.filter(isCurrent), many));
    },
    trafficOf({ series }) {
      const own = series.filter((each) => each.role === 'traffic' && isCurrent(each));
      return own.length ? commonOf(own) : (systemTraffic ??= commonOf(traffic.filter(isCurrent)));
    },
  };
}
