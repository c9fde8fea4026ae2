import { createHash } from 'node:crypto';
import { isRelease, type Recording } from '@forewarn/telemetry';

/** A case is the same case with its releases or without. */
export function fingerprintOf({ times, series, templates = [] }: Recording): string {
  const hash = createHash('sha256').update(times);
  for (const { service, modality, kind, values } of series.filter((s) => !isRelease(s))) {
    // NaN has many bit patterns, and arithmetic makes a different one from a literal.
    const plain = values.slice();
    for (let i = 0; i < plain.length; i++) if (Number.isNaN(plain[i])) plain[i] = NaN;
    hash.update(JSON.stringify([service, modality, kind])).update(plain);
  }
  return hash.update(Uint32Array.from(templates, ({ template }) => template)).digest('hex');
}
