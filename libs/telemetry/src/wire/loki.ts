import { z } from 'zod';
import { levelOf } from '../aggregate/log-message.ts';
import type { Mapping } from '../mapping.ts';
import type { Labels, Sink } from '../records.ts';
import { serviceOfLabels } from '../service-names.ts';

const labelsSchema = z.record(z.string(), z.string());
const streamSchema = z.object({ stream: labelsSchema, values: z.array(z.unknown()) });
/** Where a query asks for labels by category, each entry has those that are not indexed. */
const categoriesSchema = z.object({
  structuredMetadata: labelsSchema.optional(),
  parsed: labelsSchema.optional(),
});
/** Nanoseconds, the line, and perhaps labels of its own. */
const entrySchema = z.tuple([
  z.coerce.number().min(1).max(1e20),
  z.string(),
  z
    .union([
      labelsSchema,
      categoriesSchema.transform((c) => ({ ...c.structuredMetadata, ...c.parsed })),
    ])
    .optional(),
]);

/** One element of a query's `data.result`, or of a push's `streams`. */
export function decodeLokiStream(item: unknown, mapping: Mapping, sink: Sink): void {
  const { data } = streamSchema.safeParse(item);
  if (!data) return sink.skip('it is not a Loki stream, with labels and values');
  const { service: statedService, level: statedLevel = 'level' } = mapping.columns.logs;
  const describe = (labels: Labels): { service: string; level: string } => ({
    service: serviceOfLabels(labels, statedService ? [statedService] : []),
    level:
      labels[statedLevel] ?? labels.severity ?? labels.severity_text ?? labels.detected_level ?? '',
  });
  const shared = describe(data.stream);
  for (const value of data.values) {
    const { data: entry } = entrySchema.safeParse(value);
    if (!entry) {
      sink.skip('a Loki entry must be a time in nanoseconds and a line');
      continue;
    }
    const [nanoseconds, message, own] = entry;
    const { service, level } = own ? describe({ ...own, ...data.stream }) : shared;
    sink.log?.({
      service,
      timeSeconds: Math.round(nanoseconds / 1e3) / 1e6,
      level: levelOf(level),
      message,
    });
  }
}
