// Records to OTLP's JSON requests, such that decoding them gives the same records back.
import { createHash } from 'node:crypto';
import type { LogLine, Span } from '@forewarn/telemetry';
import { groups } from 'd3-array';

/** Well under the limits of Forewarn's receiver and of the OpenTelemetry Collector's. */
const MAX_REQUEST = { records: 5000, messageCharacters: 1 << 20 };
const SEVERITY_NUMBERS = { info: 9, warning: 13, error: 17 };
const SPAN_KINDS = { internal: 1, server: 2 };
const STATUS_ERROR = 2;

/** One value of one kind of metric, already rolled up for its service. It is sent as a gauge. */
export interface Sample {
  service: string;
  kind: string;
  timeSeconds: number;
  value: number;
}

export interface OtlpBatch {
  samples: Sample[];
  lines: LogLine[];
  spans: Span[];
}

export interface OtlpRequest {
  signal: 'metrics' | 'logs' | 'traces';
  body: string;
  records: number;
}

const nanoseconds = (microseconds: number): string => `${microseconds}000`;
/** Rounded up, so that what came just after a step's end stays in the next step. */
const timeOf = ({ timeSeconds }: Sample | LogLine): string =>
  nanoseconds(Math.ceil(timeSeconds * 1e6));

/** Files spell ids in any way, and OTLP takes only hex of a fixed length. */
function hexId(id: string, digits: number): string {
  if (id === '' || (id.length === digits && /^[\da-f]+$/.test(id))) return id;
  return createHash('sha256').update(id).digest('hex').slice(0, digits);
}

const encodeMetrics = (samples: Sample[]): object[] =>
  groups(samples, (sample) => sample.kind).map(([name, own]) => ({
    name,
    gauge: { dataPoints: own.map((s) => ({ timeUnixNano: timeOf(s), asDouble: s.value })) },
  }));

const encodeLine = (line: LogLine): object => ({
  timeUnixNano: timeOf(line),
  severityNumber: line.level && SEVERITY_NUMBERS[line.level],
  body: { stringValue: line.message },
});

function encodeSpan(span: Span): object {
  const endMicroseconds = Math.round(span.endSeconds * 1e6);
  return {
    traceId: hexId(span.traceId, 32),
    spanId: hexId(span.spanId, 16),
    parentSpanId: hexId(span.parentId, 16),
    kind: span.inner ? SPAN_KINDS.internal : SPAN_KINDS.server,
    startTimeUnixNano: nanoseconds(endMicroseconds - Math.round(span.durationSeconds * 1e6)),
    endTimeUnixNano: nanoseconds(endMicroseconds),
    status: span.failed ? { code: STATUS_ERROR } : undefined,
  };
}

function* pieces<Item extends { service: string; message?: string }>(
  items: Item[],
): Generator<Item[]> {
  let [from, characters] = [0, 0];
  for (let to = 1; to <= items.length; to++) {
    characters += items[to - 1]!.message?.length ?? 0;
    const full = to - from === MAX_REQUEST.records || characters >= MAX_REQUEST.messageCharacters;
    if (!full && to < items.length) continue;
    yield items.slice(from, to);
    [from, characters] = [to, 0];
  }
}

function* requestsOf<Item extends { service: string }>(
  signal: OtlpRequest['signal'],
  noun: 'Metrics' | 'Logs' | 'Spans',
  items: Item[],
  scopeOf: (own: Item[]) => object,
): Generator<OtlpRequest> {
  for (const piece of pieces(items)) {
    const resources = groups(piece, (item) => item.service).map(([service, own]) => ({
      resource: { attributes: [{ key: 'service.name', value: { stringValue: service } }] },
      [`scope${noun}`]: [scopeOf(own)],
    }));
    const body = JSON.stringify({ [`resource${noun}`]: resources });
    yield { signal, body, records: piece.length };
  }
}

export function* encodeBatch({
  samples = [],
  lines = [],
  spans = [],
}: Partial<OtlpBatch>): Generator<OtlpRequest> {
  yield* requestsOf('metrics', 'Metrics', samples, (own) => ({ metrics: encodeMetrics(own) }));
  yield* requestsOf('logs', 'Logs', lines, (own) => ({ logRecords: own.map(encodeLine) }));
  yield* requestsOf('traces', 'Spans', spans, (own) => ({ spans: own.map(encodeSpan) }));
}
