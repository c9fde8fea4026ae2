// Zipkin's v2 spans. The two ends of a call may share one id, and are then parent and child here.
import { z } from 'zod';
import { hashOf } from '../hash.ts';
import type { Sink } from '../records.ts';
import { isInnerKind } from './jaeger.ts';

const id = z.string().toLowerCase();
const microseconds = z.coerce.number().nullish();
const spanSchema = z.object({
  // Some services of a trace may keep only the lower 64 bits of its id.
  traceId: id.transform((text) => text.slice(-16)),
  id,
  parentId: id.nullish(),
  kind: z.string().toUpperCase().nullish(),
  timestamp: microseconds,
  duration: microseconds,
  localEndpoint: z.object({ serviceName: z.string().nullish() }).nullish(),
  tags: z.record(z.string(), z.unknown()).nullish(),
});
type ZipkinSpan = z.output<typeof spanSchema>;

export interface ZipkinDecoder {
  /** Is shown every span before any is decoded, as the ends of a call come in any order. */
  preview(item: unknown): void;
  decode(item: unknown, sink: Sink): void;
}

const keyOf = (span: ZipkinSpan): number => hashOf(span.id, hashOf(span.traceId, 0));

export function zipkinDecoder(): ZipkinDecoder {
  const [clients, servers] = [new Set<number>(), new Set<number>()];
  return {
    preview(item) {
      const { data: span } = spanSchema.safeParse(item);
      if (span?.kind === 'CLIENT') clients.add(keyOf(span));
      if (span?.kind === 'SERVER') servers.add(keyOf(span));
    },

    decode(item, sink) {
      const { data: span } = spanSchema.safeParse(item);
      if (!span)
        return sink.skip(
          'it is not a Zipkin span, with a traceId, an id and times in microseconds',
        );
      const isShared = clients.has(keyOf(span)) && servers.has(keyOf(span));
      // The server keeps the id, since the spans that name it as their parent are the server's.
      const clientId = `${span.id}/client`;
      const duration = span.duration ?? NaN;
      const { error, 'otel.status_code': status } = span.tags ?? {};
      sink.span?.({
        service: span.localEndpoint?.serviceName ?? '',
        traceId: span.traceId,
        spanId: isShared && span.kind === 'CLIENT' ? clientId : span.id,
        parentId: isShared && span.kind === 'SERVER' ? clientId : (span.parentId ?? ''),
        endSeconds: ((span.timestamp || NaN) + duration) / 1e6,
        durationSeconds: duration / 1e6,
        // The tag holds the error's message, which may be empty.
        failed: (error !== undefined && String(error) !== 'false') || status === 'ERROR',
        // A span with no kind is a step within its service.
        inner: isInnerKind(span.kind ?? 'INTERNAL'),
      });
    },
  };
}
