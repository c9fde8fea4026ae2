import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, type Progress } from '@forewarn/contracts';
import { withNearbyReleases } from '@forewarn/dataset';
import {
  formatTime,
  isTimed,
  NO_MAPPING,
  readCase,
  type LogLine,
  type Mapping,
  type Span,
} from '@forewarn/telemetry';
import { bisectRight, group, union } from 'd3-array';
import type { OtlpBatch, Sample } from './encode.ts';

/** Files are in any order, so their lines and spans are held until the case has been read. */
const MAX_RECORDS = 5_000_000;
/** Times move by whole minutes, so that records stay in the same steps. */
const SHIFT_SECONDS = 60;

/** A recorded case, ready to be sent. */
export interface Playback {
  /** The ends of the batches that hold anything, ascending. */
  endsSeconds: number[];
  /** What happened in the batch that ends then, with every time moved by `shiftSeconds`. */
  batchAt(endSeconds: number, shiftSeconds: number): OtlpBatch;
  notes: string[];
}

export interface PlaybackOptions {
  /** No longer than the monitor's lateness, or one batch would close the steps of its own records. */
  batchSeconds: number;
  mapping?: Mapping;
}

/** Reads a case as `forewarn score` does, but keeps each log line and span. */
export async function readPlayback(
  path: string,
  { batchSeconds, ...options }: PlaybackOptions,
): Promise<Playback> {
  const [lines, spans]: [LogLine[], Span[]] = [[], []];
  const read = await readCase(path, {
    ...options,
    onRecord(record) {
      if ('message' in record) {
        if (record.timeSeconds >= 0) lines.push(record);
      } else if (isTimed(record)) spans.push(record);
      if (lines.length + spans.length > MAX_RECORDS)
        throw new InputError(
          `${path} has more than ${MAX_RECORDS} log lines and spans. Split it, and replay the parts in order.`,
        );
    },
  });
  const { recording, notes } = await withNearbyReleases(read, path, options.mapping ?? NO_MAPPING);
  const endOf = (seconds: number): number => Math.ceil(seconds / batchSeconds) * batchSeconds;
  const linesAt = group(lines, (line) => endOf(line.timeSeconds));
  const spansAt = group(spans, (span) => endOf(span.endSeconds));
  const { times } = recording;
  const metrics = recording.series.filter((series) => series.modality === 'metrics');
  const metricEnds = metrics.length > 0 ? times.map(endOf) : [];

  function samplesAt(endSeconds: number, shiftSeconds: number): Sample[] {
    const samples: Sample[] = [];
    const to = bisectRight(times, endSeconds);
    for (let row = bisectRight(times, endSeconds - batchSeconds); row < to; row++)
      for (const { service, kind, values } of metrics)
        if (!Number.isNaN(values[row]))
          samples.push({
            service,
            kind,
            timeSeconds: times[row]! + shiftSeconds,
            value: values[row]!,
          });
    return samples;
  }

  return {
    notes,
    endsSeconds: [...union(metricEnds, linesAt.keys(), spansAt.keys())].toSorted((a, b) => a - b),
    batchAt: (endSeconds, shiftSeconds) => ({
      samples: samplesAt(endSeconds, shiftSeconds),
      lines: (linesAt.get(endSeconds) ?? []).map((line) => ({
        ...line,
        timeSeconds: line.timeSeconds + shiftSeconds,
      })),
      spans: (spansAt.get(endSeconds) ?? []).map((span) => ({
        ...span,
        endSeconds: span.endSeconds + shiftSeconds,
      })),
    }),
  };
}

export interface PlayOptions {
  /** Recorded seconds for each second. `Infinity` is as fast as the receiver takes them. */
  speed: number;
  /** Whether to move the times as near to the present as keeps them out of the future. */
  now?: boolean;
  onProgress?(progress: Progress): void;
}

/** Sends the batches in time order, each once the last is acknowledged. Returns the shift of their times. */
export async function sendPlayback(
  playback: Playback,
  send: (batch: OtlpBatch) => Promise<void>,
  { speed, now, onProgress }: PlayOptions,
): Promise<number> {
  const firstSeconds = playback.endsSeconds[0]!;
  const total = playback.endsSeconds.at(-1)! - firstSeconds;
  const beganSeconds = Date.now() / 1000;
  const latestStartSeconds = beganSeconds - Math.max(0, total - total / speed);
  const shiftSeconds = now
    ? Math.floor((latestStartSeconds - firstSeconds) / SHIFT_SECONDS) * SHIFT_SECONDS
    : 0;
  for (const endSeconds of playback.endsSeconds) {
    const done = endSeconds - firstSeconds;
    const waitMs = 1000 * (beganSeconds + done / speed) - Date.now();
    if (waitMs > 0) await sleep(waitMs);
    await send(playback.batchAt(endSeconds, shiftSeconds));
    onProgress?.({ done, total, message: formatTime(endSeconds + shiftSeconds) });
  }
  return shiftSeconds;
}
