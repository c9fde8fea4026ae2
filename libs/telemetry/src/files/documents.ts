// Reads the JSON formats whose records say what they are.
import type { Modality } from '@forewarn/contracts';
import type { Mapping } from '../mapping.ts';
import type { Sink } from '../records.ts';
import { decodeJaeger } from '../wire/jaeger.ts';
import { decodeLokiStream, type SeenEntries } from '../wire/loki.ts';
import { decodeOtlpResource } from '../wire/otlp.ts';
import { checkPrometheusReply, decodePrometheusSeries } from '../wire/prometheus.ts';
import { zipkinDecoder } from '../wire/zipkin.ts';
import type { DocumentFormat } from './formats.ts';
import { forEachJsonItem, type JsonVisitor } from './json-items.ts';
import { metricOfFile } from './wide-metrics.ts';

/** How the key of a resource's records ends, as in `scopeLogs`. */
const OTLP_ENDINGS: Record<Modality, string> = {
  metrics: 'Metrics',
  logs: 'Logs',
  traces: 'Spans',
};

export interface FileSink extends Required<Sink> {
  /** The row or line that the next records are on. */
  moveTo(row: number): void;
  /** A sound record that is not wanted. */
  pass(): void;
}

export async function readDocuments(
  file: string,
  { name, depth }: DocumentFormat,
  modality: Modality,
  mapping: Mapping,
  seenEntries: SeenEntries,
  sink: FileSink,
): Promise<void> {
  const each = (
    decode: (item: object, place: string) => void,
    envelope?: JsonVisitor['envelope'],
  ): Promise<void> =>
    forEachJsonItem(file, depth, {
      item(item, line) {
        sink.moveTo(line);
        decode(item, `${file}, line ${line}`);
      },
      envelope,
      bad({ problem }, line) {
        sink.moveTo(line);
        sink.skip(problem);
      },
    });

  switch (name) {
    case 'otlp':
      return each((item) => {
        const isWanted = Object.keys(item).some((key) => key.endsWith(OTLP_ENDINGS[modality]));
        if (isWanted) decodeOtlpResource(item, sink);
        else sink.pass();
      });
    case 'prometheus':
      return each(
        (item) => decodePrometheusSeries(item, metricOfFile(file), mapping, sink),
        (reply) => checkPrometheusReply(reply, file, sink.note),
      );
    case 'loki':
      return each((item) => decodeLokiStream(item, mapping, seenEntries, sink));
    case 'jaeger':
      return each((item) => decodeJaeger(item, sink));
    case 'zipkin': {
      const { preview, decode } = zipkinDecoder();
      await forEachJsonItem(file, depth, { item: preview, bad() {} });
      return each((item) => decode(item, sink));
    }
    default:
      return name satisfies never;
  }
}
