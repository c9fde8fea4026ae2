import { z } from 'zod';
import { levelOf } from '../aggregate/log-message.ts';
import { hashOf, hashOfLabels } from '../hash.ts';
import type { Mapping } from '../mapping.ts';
import { withPlace } from '../places/place.ts';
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

/** For each second, the hashes of the entries that were read. Pages of a query often overlap. */
export type SeenEntries = Map<number, Set<number>>;

/** One element of a query's `data.result`, or of a push's `streams`. */
export function decodeLokiStream(
  item: unknown,
  mapping: Mapping,
  seen: SeenEntries,
  sink: Sink,
): void {
  const { data } = streamSchema.safeParse(item);
  if (!data) return sink.skip('it is not a Loki stream, with labels and values');
  const { service: statedService, level: statedLevel = 'level' } = mapping.columns.logs;
  const describe = (labels: Labels): { service: string; level: string } => ({
    service: withPlace(serviceOfLabels(labels, statedService ? [statedService] : []), data.stream),
    level:
      labels[statedLevel] ?? labels.severity ?? labels.severity_text ?? labels.detected_level ?? '',
  });
  const shared = describe(data.stream);
  const stream = hashOfLabels(data.stream);
  for (const value of data.values) {
    const { data: entry } = entrySchema.safeParse(value);
    if (!entry) {
      sink.skip('a Loki entry must be a time in nanoseconds and a line');
      continue;
    }
    const [nanoseconds, message, own] = entry;
    // A double does not hold every nanosecond, so the time is taken as it was written.
    const written = String((value as unknown[])[0]);
    const hash = hashOf(`${written} ${message}`, own ? hashOfLabels(own, stream) : stream);
    const second = Math.floor(nanoseconds / 1e9);
    const hashes = seen.get(second) ?? new Set();
    if (hashes.has(hash)) {
      sink.note('Loki entries that come twice count once');
      continue;
    }
    seen.set(second, hashes.add(hash));
    const { service, level } = own ? describe({ ...own, ...data.stream }) : shared;
    sink.log?.({
      service,
      timeSeconds: Math.round(nanoseconds / 1e3) / 1e6,
      level: levelOf(level),
      message,
    });
  }
}
