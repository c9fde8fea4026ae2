import { z } from 'zod';
import { levelOf } from '../aggregate/log-message.ts';
import { hashOfLabels } from '../hash.ts';
import { RESOURCE_LABELS, withPlace } from '../places/place.ts';
import type { Level, Sink } from '../records.ts';
import { serviceOfLabels } from '../service-names.ts';
import { isInnerKind } from './jaeger.ts';
import { decodeMetric, metricSchema } from './otlp-metrics.ts';
import { attributes, body, enumerated, forEachValid, items, text, time } from './otlp-values.ts';

/** Severity numbers run in fours: warnings from 13, errors from 17. */
const [WARN, ERROR] = [13, 17];

/** Hexadecimal in OTLP's JSON, base64 in Tempo's, and bytes in protobuf. */
const id = z.preprocess((value) => {
  if (Buffer.isBuffer(value)) return value.toString('hex');
  if (typeof value !== 'string') return value;
  return value.endsWith('=') ? Buffer.from(value, 'base64').toString('hex') : value.toLowerCase();
}, text);
const spanSchema = z.object({
  traceId: id,
  spanId: id,
  parentSpanId: id,
  kind: enumerated,
  startTimeUnixNano: time,
  endTimeUnixNano: time,
  status: z.object({ code: enumerated }).nullish(),
});
const logSchema = z.object({
  timeUnixNano: time,
  observedTimeUnixNano: time,
  severityNumber: enumerated,
  severityText: text,
  eventName: text,
  body,
});
const scopeSchema = z.object({
  scope: z.object({ name: text, version: text, attributes }).nullish().catch(undefined),
  metrics: items,
  logRecords: items,
  spans: items,
});
export const resourceSchema = z.object({
  resource: z.object({ attributes }).nullish(),
  scopeMetrics: items,
  scopeLogs: items,
  scopeSpans: items,
  // The name of `scopeSpans` before OTLP 0.15, which older versions of Tempo still write.
  instrumentationLibrarySpans: items,
});

/** Zero means that none was given. */
function severityLevel(severity: string): Level | undefined {
  const number = Number(severity);
  if (Number.isNaN(number)) return levelOf(severity.replace('SEVERITY_NUMBER_', ''));
  return number >= ERROR ? 'error' : number >= WARN ? 'warning' : number > 0 ? 'info' : undefined;
}

/** One element of a request's `resourceMetrics`, `resourceLogs` or `resourceSpans`, in OTLP's JSON form. */
export function decodeOtlpResource(item: unknown, sink: Sink): void {
  forEachValid(resourceSchema, [item], sink, ({ resource, ...lists }) => {
    const labels = resource?.attributes ?? {};
    const service = withPlace(serviceOfLabels(labels), labels, RESOURCE_LABELS);
    const writer = hashOfLabels(labels) || 1;
    forEachValid(scopeSchema, Object.values(lists).flat(), sink, (own) => {
      const shared = { ...labels, 'otel.scope': own.scope?.name ? JSON.stringify(own.scope) : '' };
      forEachValid(metricSchema, own.metrics, sink, (metric) =>
        decodeMetric(metric, shared, writer, sink),
      );
      forEachValid(logSchema, own.logRecords, sink, (record) =>
        sink.log?.({
          service,
          timeSeconds: record.timeUnixNano || record.observedTimeUnixNano,
          level: severityLevel(record.severityNumber) ?? levelOf(record.severityText),
          message: record.eventName || record.body,
        }),
      );
      forEachValid(spanSchema, own.spans, sink, (span) =>
        sink.span?.({
          service,
          traceId: span.traceId,
          spanId: span.spanId,
          parentId: span.parentSpanId,
          endSeconds: span.endTimeUnixNano,
          durationSeconds: span.endTimeUnixNano - span.startTimeUnixNano,
          failed: /^2$|ERROR/.test(span.status?.code ?? ''),
          inner: isInnerKind(span.kind),
        }),
      );
    });
  });
}
