import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';

/** The media types that a body of telemetry may state. */
export const TELEMETRY_TYPES = [
  'application/gzip',
  'application/zip',
  'text/csv',
  'application/json',
  'application/vnd.apache.parquet',
];

/**
 * The name that a request's body gets if it is a metrics file, and undefined if it is an archive. A
 * body has no name of its own, so its first bytes tell its format.
 */
export async function metricsFileName(body: string): Promise<string | undefined> {
  const magic = (await buffer(createReadStream(body, { end: 3 }))).toString('latin1');
  if (magic.startsWith('\x1f\x8b') || magic === 'PK\x03\x04') return undefined;
  return `metrics.${magic === 'PAR1' ? 'parquet' : /^\s*[{[]/.test(magic) ? 'json' : 'csv'}`;
}
