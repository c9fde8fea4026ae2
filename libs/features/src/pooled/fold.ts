// The fold of a pooled model. It knows no service, kind, unit or step beforehand.
import type { Pooled } from '@forewarn/contracts';
import type { Row } from '@forewarn/telemetry';
import { max } from 'd3-array';
import type { FeatureSchema } from '../feature-schema.ts';
import { addFrame, type FeatureState } from '../feature-state.ts';
import type { Fold } from '../fold.ts';
import { measure } from './change.ts';
import { countsFor, type Counts } from './counts.ts';
import { frameOf } from './frame.ts';
import { hurts, judge, type Surroundings } from './news.ts';
import { peersOf, type Peers } from './peers.ts';
import { isHarm } from './pools.ts';
import { columnsOf } from './row-reader.ts';
import type { SeriesMemory } from './series.ts';
import { emptyService, reports, takeRow, type ServiceMemory } from './service.ts';
import { acceptLevel, forgetDrift, forgetUsual, isUsualDue, renewUsual } from './usual.ts';

const DAY_SECONDS = 86_400;

interface Sampled {
  name: string;
  service: ServiceMemory;
  series: SeriesMemory;
  counts: Counts;
  requests: number;
}

export function pooledFold({ plan, marked }: FeatureSchema, rule: Pooled): Fold {
  const { stepSeconds } = plan;
  const [soleCounts, otherCounts] = [new Map<number, Counts>(), new Map<number, Counts>()];
  function countsAt(cadenceSeconds: number, { role }: SeriesMemory, requests: number): Counts {
    const { soleSeconds, soleRequests } = rule.lasting;
    const isOneEnough =
      cadenceSeconds >= soleSeconds && isHarm(role) && requests * cadenceSeconds >= soleRequests;
    const known = isOneEnough ? soleCounts : otherCounts;
    if (!known.has(cadenceSeconds))
      known.set(cadenceSeconds, countsFor(cadenceSeconds, isOneEnough, rule));
    return known.get(cadenceSeconds)!;
  }

  /** What has been silent for as long as it was known, within an hour and a day, is dropped. */
  function forget(memory: Map<string, ServiceMemory>, timeSeconds: number): void {
    const { staleSeconds } = rule.usual;
    for (const [name, service] of memory) {
      const knownSeconds = service.heardSeconds - service.firstSeconds;
      const keptSeconds = Math.max(staleSeconds, Math.min(DAY_SECONDS, knownSeconds));
      const isGone = ({ heardSeconds }: { heardSeconds: number }): boolean =>
        timeSeconds - heardSeconds > keptSeconds;
      if (service.series.some(isGone)) service.series = service.series.filter((s) => !isGone(s));
      if (service.series.length === 0 && isGone(service)) memory.delete(name);
    }
  }

  function read(state: FeatureState, row: Row, isAlarmOn: boolean): Sampled[] {
    const { timeSeconds } = row;
    const sampled: Sampled[] = [];
    const memory = (state.memory ??= new Map());
    if (!isAlarmOn) forget(memory, timeSeconds);
    for (const { series } of memory.values())
      for (const each of series) each.idle = (timeSeconds - each.heardSeconds) / stepSeconds;
    const { size } = memory;
    for (const columns of columnsOf(row)) {
      if (!reports(columns, row)) continue;
      const name = columns.service;
      const service: ServiceMemory = memory.get(name) ?? emptyService(timeSeconds);
      memory.set(name, service);
      // After a long silence the usual may have moved, and nobody saw it move.
      if (!isAlarmOn && timeSeconds - service.heardSeconds > rule.usual.staleSeconds)
        service.series.forEach(forgetUsual);
      takeRow(service, columns, row, stepSeconds, rule, (series, cadenceSeconds, requests) =>
        sampled.push({
          name,
          service,
          series,
          counts: countsAt(cadenceSeconds, series, requests),
          requests,
        }),
      );
      if (service.series.some(({ idle }) => idle === 0)) state.heardSeconds = timeSeconds;
    }
    if (memory.size > size)
      state.memory = new Map([...memory].toSorted(([a], [b]) => (a < b ? -1 : 1)));
    return sampled;
  }

  function sharedFloorOf({ series, counts, requests }: Sampled, peers: Peers): number {
    const { peerShare, memoryPeerShare, errorRatio, errors, maxErrorRatio } = rule.floor;
    // Memory is steady, and a small service's leak is a leak.
    if (series.role === 'memory') return memoryPeerShare * (peers.typical(series.channel) || 0);
    if (series.role !== 'errors') return peerShare * (peers.typical(series.channel) || 0);
    const counted = requests * Math.max(counts.cadenceSeconds, rule.lasting.longSeconds);
    return Math.min(maxErrorRatio, errorRatio + (errors / counted || 0));
  }

  function servedShare({ series }: ServiceMemory, peers: Peers): number {
    const counted = series.find(({ role, isKnown }) => role === 'traffic' && isKnown);
    if (!counted) return 1;
    const requests = Math.max(counted.value, (1 - counted.zeroShare) * counted.typical || 0);
    const share = requests / (requests + rule.explained.idleShare * peers.typical(counted.channel));
    return Number.isNaN(share) ? 1 : Math.max(rule.explained.leastServed, share);
  }

  function judgeAll(
    state: FeatureState,
    sampled: Sampled[],
    peers: Peers,
    timeSeconds: number,
  ): void {
    const habits = (state.habits ??= new Map());
    const isHurt = (service?: ServiceMemory): boolean =>
      Boolean(service?.series.some((series) => hurts(series, rule.episodes)));
    const areUsersHurt = marked.some((name) => isHurt(state.memory!.get(name)));
    const hasEntry = marked.some((name) => state.memory!.has(name));
    const around: Surroundings = {
      timeSeconds,
      commonRise: 0,
      commonDrift: 0,
      isHurting: false,
      isMarked: false,
      isEntry: false,
      ofKind: undefined,
      served: 1,
      grown: 1,
      firstSeconds: timeSeconds,
      otherLatency: 0,
      areUsersHurt,
    };
    let last: ServiceMemory | undefined;
    let traffic = { rise: 0, drift: 0 };
    for (const { name, service, series, counts } of sampled) {
      if (service !== last) {
        last = service;
        traffic = peers.trafficOf(service);
        around.isHurting = areUsersHurt || isHurt(service);
        around.served = servedShare(service, peers);
        const ageSeconds = timeSeconds - service.firstSeconds;
        around.grown = Math.min(1, Math.sqrt(ageSeconds / rule.explained.youngSeconds));
        around.firstSeconds = service.firstSeconds;
        around.isMarked = marked.includes(name);
        around.isEntry = around.isMarked || !hasEntry;
      }
      around.commonRise = around.commonDrift = 0;
      if (!isHarm(series.role) && series.isKnown) {
        const common = peers.common(series.channel);
        const followsTraffic = series.role !== 'memory';
        around.commonRise = Math.max(common.rise, followsTraffic ? traffic.rise : 0);
        around.commonDrift = Math.max(common.drift, followsTraffic ? traffic.drift : 0);
      }
      const { kind } = series.channel;
      // Known resources and errors mean the same everywhere, and one service's fault excuses no other's.
      const hasWays =
        (series.role === 'latency' || series.role === 'unknown') &&
        peers.count(series.channel) >= rule.explained.minPeers;
      if (hasWays && !habits.has(kind)) habits.set(kind, []);
      around.ofKind = hasWays ? habits.get(kind) : undefined;
      if (series.role === 'latency')
        around.otherLatency = max(service.series, (other) =>
          other !== series && other.role === 'latency' && other.idle === 0
            ? Math.max(other.change.short, other.change.long)
            : 0,
        )!;
      judge(series, around, counts, rule);
    }
  }

  function advance(state: FeatureState, row: Row, isAlarmOn: boolean): void {
    const { timeSeconds } = row;
    const sampled = read(state, row, isAlarmOn);
    const memory = state.memory!;
    const peers = peersOf(memory, rule.explained);
    for (const each of sampled) {
      const { series, counts } = each;
      series.isKnown = series.sorted.length >= rule.usual.minSamples;
      if (series.isKnown && isUsualDue(series))
        renewUsual(series, peers.typical(series.channel), sharedFloorOf(each, peers), rule);
      measure(series, timeSeconds, counts, rule);
    }
    judgeAll(state, sampled, peers, timeSeconds);
    const frame = frameOf(memory, { timeSeconds, stepSeconds, marked, isAlarmOn }, rule);
    addFrame(state, frame, plan.windowSamples);
  }

  return { advance, gapRows: plan.windowSamples };
}

/** Makes what the services, or all of them, are doing now the usual. */
export function acceptPresent({ memory, timeSeconds }: FeatureState, services?: string[]): void {
  for (const [name, service] of memory ?? []) {
    if (services && !services.includes(name)) continue;
    service.series = service.series.filter(
      ({ heardSeconds }) => heardSeconds >= service.heardSeconds,
    );
    if (service.heardSeconds < timeSeconds!) memory!.delete(name);
    for (const series of service.series) {
      if (series.isKnown && series.episode) acceptLevel(series, timeSeconds!);
      forgetDrift(series);
    }
  }
}
