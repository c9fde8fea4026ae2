import { z } from 'zod';
import { lookUp } from '../mapping.ts';
import { RESOURCE_LABELS, withPlace } from '../places/place.ts';
import type { Sink } from '../records.ts';

const tagsSchema = z.array(z.object({ key: z.string(), value: z.unknown().optional() })).nullish();
/** A process as its service's placed name. */
const processSchema = z
  .object({ serviceName: z.string(), tags: tagsSchema.catch(null) })
  .transform(({ serviceName, tags }) => {
    const texts = tags?.flatMap(({ key, value }) =>
      typeof value === 'string' ? [[key, value]] : [],
    );
    return withPlace(serviceName, Object.fromEntries(texts ?? []), RESOURCE_LABELS);
  });
const microseconds = z.coerce.number().max(1e17);
const spanSchema = z.object({
  traceID: z.string(),
  spanID: z.string(),
  references: z.array(z.object({ refType: z.string(), spanID: z.string() })).nullish(),
  parentSpanID: z.string().nullish(),
  startTime: microseconds.min(0),
  duration: microseconds,
  tags: tagsSchema,
  processID: z.string().optional(),
  process: processSchema.nullish(),
});
const traceSchema = z.object({
  spans: z.array(z.unknown()),
  processes: z.record(z.string(), processSchema.nullable().catch(null)).nullish(),
});

/** A span kind, by name or by OTLP's number, that is not a request served. */
export const isInnerKind = (kind: string): boolean =>
  /client|producer|internal|^[134]$/i.test(kind);

/** A trace with its processes, or one span that carries its own. */
export function decodeJaeger(item: object, sink: Sink): void {
  const trace = Object.hasOwn(item, 'spanID') ? { spans: [item] } : item;
  const { data } = traceSchema.safeParse(trace);
  if (!data) return sink.skip('it is not a Jaeger trace, with a list of spans');
  const { spans, processes } = data;
  for (const given of spans) {
    const { data: span, error } = spanSchema.safeParse(given);
    if (!span) {
      sink.skip(`a Jaeger span has no valid ${String(error.issues[0]!.path[0] ?? 'fields')}`);
      continue;
    }
    const tag = (key: string): string => {
      const value = span.tags?.find((t) => t.key === key)?.value;
      return typeof value === 'object' ? '' : String(value ?? '');
    };
    const parent = span.references?.find((r) => r.refType === 'CHILD_OF') ?? span.references?.[0];
    sink.span?.({
      service: span.process ?? lookUp(processes ?? {}, span.processID ?? '') ?? '',
      traceId: span.traceID,
      spanId: span.spanID,
      parentId: parent?.spanID ?? span.parentSpanID?.replace(/^0+$/, '') ?? '',
      endSeconds: span.startTime ? (span.startTime + span.duration) / 1e6 : NaN,
      durationSeconds: span.duration / 1e6,
      failed: tag('error') === 'true' || tag('otel.status_code') === 'ERROR',
      inner: isInnerKind(tag('span.kind')),
    });
  }
}
