// One request's telemetry, reduced as far as it can be without knowing any other request. No text of
// a log line, and no name or attribute of a span or a series, is left in it.
import type { Modality, RecordCounts } from '@forewarn/contracts';
import type { CountedLines } from '../aggregate/log-counts.ts';
import { classify } from '../aggregate/log-message.ts';
import { outlineOf, type SpanOutline } from '../aggregate/span-window.ts';
import { hashOf } from '../hash.ts';
import { identify, type MetricPart, type Origin } from '../meaning/identify.ts';
import { isTimed, type Receivers, type Sink } from '../records.ts';
import { withoutPlace } from '../service-names.ts';
import { ExampleTraces, type ExampleTrace } from './example-traces.ts';

const LEVELS = ['info', 'warning', 'error'] as const;
const MAX_NAME_CHARACTERS = 253;

/** Numbers in an entry. */
export const WIDTH = 5;

export interface Batch {
  modality: Modality;
  /** As their senders spell them, with their places. */
  services: string[];
  /** For each service, the time of its latest entry. */
  latestSeconds: number[];
  parts: MetricPart[];
  /**
   * Entries end to end:
   *   metrics  service, time, part, its origin's id, value  (a rate needs the series' past)
   *   logs     service, whole second, level, template, lines
   *   traces   service, end, id, parent's id, 4 * microseconds + flags  (children come separately)
   */
  entries: Float64Array;
  /** For each entry of metrics, when its count began. NaN where that is not known. */
  starts?: Float64Array;
  /** The origins of the metrics, end to end: id, writer, replica, object. */
  origins?: Float64Array;
  /** Their versions, end to end: the origin's id, subject, value. */
  versions?: Float64Array;
  /** The ids of those that are of one process. */
  processes?: Float64Array;
  /** For traces, a few that were slow or failed. */
  examples?: ExampleTrace[];
}

export type Refusal = Exclude<keyof RecordCounts, 'recorded'>;

export interface Admission {
  /** Records must be later than this. */
  afterSeconds: number;
  untilSeconds: number;
  /** Whether there is room for a name, or for a series' hash. */
  admits(kind: 'services' | 'metrics' | 'series', name: string | number): boolean;
}

export interface BatchWriter {
  sink: Sink;
  finish(): { batch: Batch; refused: Record<Refusal, number> };
}

/** A point's buckets, quantiles and sum are not counted beside it. */
export const isPoint = ({ metric, labels }: MetricPart): boolean =>
  !labels.le && !labels.quantile && !metric.endsWith('_sum');

export const partKey = ({ metric, type, labels }: MetricPart): string =>
  `${metric}\0${type}\0${Object.values(labels).join('\0')}`;

/** Finds an origin by its id. A series with none listed is a replica of its own. */
export function originsOf(batch: Batch): (id: number) => Origin {
  const { origins = new Float64Array(), versions = [], processes = [] } = batch;
  const byId = new Map<number, Origin>();
  for (let at = 0; at < origins.length; at += 4) {
    const [id = 0, writer = 0, replica = 0, object = 0] = origins.subarray(at, at + 4);
    byId.set(id, { id, writer, replica, object });
  }
  for (let at = 0; at < versions.length; at += 3)
    (byId.get(versions[at]!)!.versions ??= []).push([versions[at + 1]!, versions[at + 2]!]);
  for (const id of processes) byId.get(id)!.isOfOneProcess = true;
  return (id) => byId.get(id) ?? { id, writer: 0, replica: id, object: 0 };
}

export function batchWriter(modality: Modality, admission: Admission): BatchWriter {
  const refused = { late: 0, future: 0, invalid: 0, overLimit: 0 };
  const services = new Map<string, number>();
  const latestSeconds: number[] = [];
  const parts: MetricPart[] = [];
  const partIndices = new Map<string, number>();
  const logEntries = new Map<string, number>();
  const entries: number[] = [];
  const examples = new ExampleTraces();
  const starts: number[] = [];
  const origins = new Map<number, number[]>();
  const versions = new Map<number, number[]>();
  const processes = new Set<number>();

  function refusalOf(service: string, timeSeconds: number): Refusal | undefined {
    if (!service || Number.isNaN(timeSeconds)) return 'invalid';
    if (timeSeconds <= admission.afterSeconds) return 'late';
    if (timeSeconds > admission.untilSeconds) return 'future';
    if (services.has(service)) return undefined;
    if (withoutPlace(service).length > MAX_NAME_CHARACTERS) return 'overLimit';
    return admission.admits('services', service) ? undefined : 'overLimit';
  }

  function indexOf(service: string, timeSeconds: number): number {
    let index = services.get(service);
    if (index === undefined) services.set(service, (index = services.size));
    latestSeconds[index] = Math.max(timeSeconds, latestSeconds[index] ?? 0);
    return index;
  }

  const sinks: Record<Modality, Receivers> = {
    metrics: {
      series:
        (source) =>
        (timeSeconds, value, startSeconds = NaN) => {
          const identity = identify(source);
          if (!identity) return;
          const { service, part, origin, factor } = identity;
          const { metric } = part;
          const key = partKey(part);
          const id = hashOf(service, origin.id);
          const fits = (): boolean =>
            metric.length <= MAX_NAME_CHARACTERS &&
            admission.admits('metrics', metric) &&
            admission.admits('series', hashOf(key, id));
          const refusal = refusalOf(service, timeSeconds) ?? (fits() ? undefined : 'overLimit');
          if (refusal) return void (refused[refusal] += Number(isPoint(part)));
          if (!partIndices.has(key)) partIndices.set(key, parts.push(part) - 1);
          if (!origins.has(id)) origins.set(id, [id, origin.writer, origin.replica, origin.object]);
          if (origin.versions?.length)
            versions.set(
              id,
              origin.versions.flatMap((version) => [id, ...version]),
            );
          if (origin.isOfOneProcess) processes.add(id);
          const finite = Number.isFinite(value) ? value * factor : NaN;
          entries.push(
            indexOf(service, timeSeconds),
            timeSeconds,
            partIndices.get(key)!,
            id,
            finite,
          );
          starts.push(startSeconds);
        },
    },
    logs: {
      log(line) {
        const refusal = refusalOf(line.service, line.timeSeconds);
        if (refusal) return void refused[refusal]++;
        const { level, template } = classify(line);
        const service = indexOf(line.service, line.timeSeconds);
        const entry = [service, Math.ceil(line.timeSeconds), LEVELS.indexOf(level), template];
        const key = entry.join();
        if (!logEntries.has(key)) logEntries.set(key, entries.push(...entry, 0) - 1);
        entries[logEntries.get(key)!]!++;
      },
    },
    traces: {
      span(span) {
        const refusal = isTimed(span) ? refusalOf(span.service, span.endSeconds) : 'invalid';
        if (refusal) return void refused[refusal]++;
        const { id, parentId, endMicroseconds, durationMicroseconds, flags } = outlineOf(span);
        const endSeconds = endMicroseconds / 1e6;
        const service = indexOf(span.service, endSeconds);
        entries.push(service, endSeconds, id, parentId, 4 * durationMicroseconds + flags);
        if (span.failed || !span.inner) examples.add(span);
      },
    },
  };

  return {
    sink: { ...sinks[modality], note() {}, skip: () => void refused.invalid++ },
    finish: () => ({
      refused,
      batch: {
        modality,
        services: [...services.keys()],
        latestSeconds,
        parts,
        examples: examples.all,
        entries: Float64Array.from(entries),
        starts: Float64Array.from(starts),
        origins: Float64Array.from([...origins.values()].flat()),
        versions: Float64Array.from([...versions.values()].flat()),
        processes: Float64Array.from(processes),
      },
    }),
  };
}

export const linesAt = ({ entries }: Batch, at: number, service: string): CountedLines => ({
  service,
  timeSeconds: entries[at + 1]!,
  level: LEVELS[entries[at + 2]!]!,
  template: entries[at + 3]!,
  lines: entries[at + 4]!,
});

export const spanAt = ({ entries }: Batch, at: number, service: string): SpanOutline => ({
  service,
  endMicroseconds: Math.round(entries[at + 1]! * 1e6),
  id: entries[at + 2]!,
  parentId: entries[at + 3]!,
  durationMicroseconds: Math.floor(entries[at + 4]! / 4),
  flags: entries[at + 4]! % 4,
});

/** How many points, lines or spans an entry stands for. */
export function recordsAt({ modality, parts, entries }: Batch, at: number): number {
  if (modality === 'metrics') return Number(isPoint(parts[entries[at + 2]!]!));
  return modality === 'logs' ? entries[at + 4]! : 1;
}

/** The records that lie after `fromSeconds`, and by `toSeconds`. With none, the earliest is Infinity. */
export function recordsWithin(
  batch: Batch,
  fromSeconds: number,
  toSeconds: number,
): { records: number; earliestSeconds: number } {
  let [records, earliestSeconds] = [0, Infinity];
  for (let at = 0; at < batch.entries.length; at += WIDTH) {
    const time = batch.entries[at + 1]!;
    if (time <= fromSeconds || time > toSeconds) continue;
    records += recordsAt(batch, at);
    earliestSeconds = Math.min(earliestSeconds, time);
  }
  return { records, earliestSeconds };
}
