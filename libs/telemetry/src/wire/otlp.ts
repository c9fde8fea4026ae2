import { parseInput } from '@forewarn/contracts';
import { z } from 'zod';
import { levelOf } from '../aggregate/log-message.ts';
import type { Level, Sink } from '../records.ts';
import { serviceOfLabels } from '../service-names.ts';
import { isInnerKind } from './jaeger.ts';
import { decodeMetric, metricSchema } from './otlp-metrics.ts';
import { anyValue, attributes, enumerated, listOf, time } from './otlp-values.ts';

/** Severity numbers run in fours: warnings from 13, errors from 17. */
const [WARN, ERROR] = [13, 17];

/** Hexadecimal in JSON, and bytes in protobuf. */
const id = z.preprocess(
  (value) => (Buffer.isBuffer(value) ? value.toString('hex') : value),
  z.string().toLowerCase().default(''),
);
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
  severityText: z.string().default(''),
  eventName: z.string().default(''),
  body: anyValue,
});
const resourceSchema = z.object({
  resource: z.object({ attributes }).nullish(),
  scopeMetrics: listOf(z.object({ metrics: listOf(metricSchema) })),
  scopeLogs: listOf(z.object({ logRecords: listOf(logSchema) })),
  scopeSpans: listOf(z.object({ spans: listOf(spanSchema) })),
});

function severityLevel(severity: string): Level | undefined {
  const number = Number(severity);
  if (!number) return levelOf(severity.replace('SEVERITY_NUMBER_', ''));
  return number >= ERROR ? 'error' : number >= WARN ? 'warning' : 'info';
}

/** One element of a request's `resourceMetrics`, `resourceLogs` or `resourceSpans`, in OTLP's JSON form. */
export function decodeOtlpResource(item: unknown, place: string, sink: Sink): void {
  const { resource, scopeMetrics, scopeLogs, scopeSpans } = parseInput(resourceSchema, item, place);
  const labels = resource?.attributes ?? {};
  const service = serviceOfLabels(labels);
  for (const metric of scopeMetrics.flatMap((scope) => scope.metrics))
    decodeMetric(metric, labels, sink);
  for (const record of scopeLogs.flatMap((scope) => scope.logRecords))
    sink.log?.({
      service,
      timeSeconds: record.timeUnixNano || record.observedTimeUnixNano,
      level: severityLevel(record.severityNumber) ?? levelOf(record.severityText),
      message: record.eventName || record.body,
    });
  for (const span of scopeSpans.flatMap((scope) => scope.spans))
    sink.span?.({
      service,
      traceId: span.traceId,
      spanId: span.spanId,
      parentId: span.parentSpanId,
      endSeconds: span.endTimeUnixNano,
      durationSeconds: span.endTimeUnixNano - span.startTimeUnixNano,
      failed: /^2$|ERROR/.test(span.status?.code ?? ''),
      inner: isInnerKind(span.kind),
    });
}
