// Made-up faults in healthy telemetry. Each is a sudden, lasting change in one service.
import type { PlantedKind } from '@forewarn/contracts';
import {
  groupOf,
  inNameOrder,
  isRelease,
  limitedKind,
  SPAN_KINDS,
  type Recording,
  type Series,
} from '@forewarn/telemetry';
import { bisectLeft, groups, median } from 'd3-array';

const FACTORS = [1.5, 2, 3, 5, 10, 20];

/** Times the recorded value or, for errors, the share of requests that fail besides. */
export const PLANTED_SIZES: Record<PlantedKind, number[]> = {
  latency: FACTORS,
  errors: [0.01, 0.02, 0.05, 0.1, 0.2, 0.5],
  resources: FACTORS,
};

/** For each count of requests, the count of those that failed. */
const FAILED_KINDS = new Map<string, string>([
  ['workload', 'error'],
  [SPAN_KINDS.spans, SPAN_KINDS.errors],
]);

/** What a fault changes. */
export interface FaultTarget {
  kind: PlantedKind;
  service: string;
  /** The kinds of series that are multiplied or, for errors, that say how many requests there are. */
  series: string[];
}

/** Where a fault of `kind` would show. A series that is mostly zero cannot be multiplied. */
export function faultTargets({ series }: Recording, kind: PlantedKind): FaultTarget[] {
  const measured = series.filter((s) => !isRelease(s) && !limitedKind(s.kind));
  const among = (isWanted: (series: Series) => boolean): Series[] =>
    measured.filter((s) => isWanted(s) && (s.kind === 'error-ratio' || median(s.values)! > 0));
  if (kind === 'resources') {
    const known = among((s) => groupOf(s) === 'saturation');
    const chosen = known.length
      ? known
      : among((s) => s.modality === 'metrics' && groupOf(s) === 'other');
    return chosen.map((s) => ({ kind, service: s.service, series: [s.kind] }));
  }
  const shows = (s: Series): boolean =>
    kind === 'latency'
      ? groupOf(s) === 'latency'
      : FAILED_KINDS.has(s.kind) || s.kind === 'error-ratio';
  return groups(among(shows), (s) => s.service).map(([service, own]) => ({
    kind,
    service,
    series: own.map((s) => s.kind),
  }));
}

/** A copy of `recording` that has the fault from `startSeconds` to its end. */
export function plantFault(
  recording: Recording,
  target: FaultTarget,
  size: number,
  startSeconds: number,
): Recording {
  const first = bisectLeft(recording.times, startSeconds);
  const changed = (series: Series, change: (value: number, row: number) => number): Series => ({
    ...series,
    values: series.values.map((value, row) => (row < first ? value : change(value, row))),
  });
  const own = recording.series.filter((s) => s.service === target.service);

  function withErrors(requests: Series): Series {
    const kind = FAILED_KINDS.get(requests.kind);
    if (!kind) return changed(requests, (ratio) => Math.min(1, (ratio || 0) + size));
    // A service that has never failed has no such series yet.
    const none = { ...requests, kind, values: requests.values.map(() => NaN) };
    return changed(own.find((s) => s.kind === kind) ?? none, (failed, row) =>
      Math.min(requests.values[row]!, (failed || 0) + size * requests.values[row]!),
    );
  }

  const planted = own
    .filter((s) => target.series.includes(s.kind))
    .map((s) => (target.kind === 'errors' ? withErrors(s) : changed(s, (value) => value * size)));
  const kept = recording.series.filter(
    (s) => !planted.some(({ service, kind }) => service === s.service && kind === s.kind),
  );
  return { ...recording, series: inNameOrder([...kept, ...planted]) };
}
