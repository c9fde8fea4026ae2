// Tells a file's format, by its name and by what its start shows.
import { basename } from 'node:path';
import { MODALITIES, type Modality } from '@forewarn/contracts';
import { headOf, textOf } from './bytes.ts';

/** A format whose records say what they are. `depth` is how many braces down its items lie. */
export interface DocumentFormat {
  name: 'otlp' | 'prometheus' | 'loki' | 'jaeger' | 'zipkin';
  depth: number;
  /** OTLP has none, as one file may hold every signal. */
  modality?: Modality;
}

export type Format = DocumentFormat | { name: 'csv' | 'parquet' | 'records' | 'text' };

/** Each with all the signs that it shows. The first that fits counts. */
const DOCUMENTS: [DocumentFormat, ...RegExp[]][] = [
  // Jaeger's v3 API and Tempo's v2 API wrap OTLP, and Tempo's first API calls it batches.
  [{ name: 'otlp', depth: 3 }, /"(result|trace)"\s*:\s*\{\s*"(resourceSpans|batches)"\s*:/],
  [
    { name: 'otlp', depth: 2 },
    /"resource(Metrics|Logs|Spans)"\s*:|^\s*(\[\s*)?\{\s*"batches"\s*:\s*\[/,
  ],
  [
    { name: 'loki', depth: 3, modality: 'logs' },
    /"resultType"\s*:\s*"streams"|"result"\s*:\s*\[\s*\{\s*"stream"/,
  ],
  [{ name: 'loki', depth: 2, modality: 'logs' }, /^\s*\{\s*"streams"\s*:\s*\[/],
  [
    { name: 'prometheus', depth: 3, modality: 'metrics' },
    /"(resultType"\s*:\s*"|errorType"\s*:\s*"(bad_data|execution|timeout))/,
  ],
  [
    { name: 'jaeger', depth: 2, modality: 'traces' },
    /^\s*\{[^{]*?"data"\s*:\s*\[/,
    /"spanID"\s*:|^\s*\{\s*"data"\s*:\s*\[\s*\]/,
  ],
  [
    { name: 'jaeger', depth: 1, modality: 'traces' },
    /"processID"\s*:\s*"|"process"\s*:\s*\{\s*"serviceName"/,
    /"spanID"\s*:/,
  ],
  [{ name: 'zipkin', depth: 1, modality: 'traces' }, /"localEndpoint"\s*:\s*\{/, /"traceId"\s*:/],
];
const OTLP_KEYS: Record<Modality, RegExp> = {
  metrics: /"resourceMetrics"\s*:/,
  logs: /"resourceLogs"\s*:/,
  traces: /"(resourceSpans|batches)"\s*:\s*\[/,
};
const LONGEST_KEY_CHARACTERS = 64;

/** What log rotation and packing add to a name. */
const ROTATED = /([.-]\d[\d_.-]*)?(\.gz)?$/i;

/** In lower case and without its dot: `log` for `web.log.2.gz`. */
export const extensionOf = (name: string): string =>
  /\.([a-z]+)$/.exec(name.toLowerCase().replace(ROTATED, ''))?.[1] ?? '';

export const isDocument = (format: Format): format is DocumentFormat => 'depth' in format;

/** `modality` is what the file is taken to hold, by its name or its folder. */
export async function formatOf(file: string, modality: Modality | undefined): Promise<Format> {
  const extension = extensionOf(basename(file));
  if (extension === 'parquet') return { name: 'parquet' };
  if (extension === 'csv' || extension === 'tsv') return { name: 'csv' };
  const head = await headOf(file);
  const isJson = /json/.test(extension) || /^\s*(\[\s*){0,2}\{/.test(head);
  // Rotation may have cut the first line.
  if (isJson || /^[^\n]*\n\{"/.test(head)) {
    // A log line may quote anything, but `data.json` says nothing of what it holds.
    const fits = (own: Modality | undefined): boolean =>
      !own || !modality || modality === 'metrics' || own === modality;
    const [document] =
      DOCUMENTS.find(
        ([format, ...signs]) => fits(format.modality) && signs.every((sign) => sign.test(head)),
      ) ?? [];
    if (document) return document;
  }
  if (isJson) return { name: 'records' };
  const hasHeader = /^[a-z_ "]+([,;\t][a-z_ "]+){2,}\r?\n/i.test(head.slice(0, 1000));
  return { name: modality === 'logs' && !hasHeader ? 'text' : 'csv' };
}

/** The signals in a file of OTLP, wherever each first appears. */
export async function otlpSignals(file: string): Promise<Modality[]> {
  const unseen = new Set(MODALITIES);
  let tail = '';
  for await (const chunk of textOf(file)) {
    const text = tail + chunk;
    for (const modality of unseen) if (OTLP_KEYS[modality].test(text)) unseen.delete(modality);
    if (unseen.size === 0) break;
    tail = text.slice(-LONGEST_KEY_CHARACTERS);
  }
  return MODALITIES.filter((modality) => !unseen.has(modality));
}
