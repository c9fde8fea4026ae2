// Pieces of PromQL. Users' text goes in only through `quote`.
import { fieldKey, rewritesFor, type Matcher } from '@forewarn/telemetry';

/** Every JSON string is a PromQL string with the same meaning. */
export const quote = (text: string): string => JSON.stringify(text);

/** For each set of labels, the first of the vectors that has it. */
export const either = (vectors: string[]): string =>
  vectors.length === 1 ? vectors[0]! : vectors.map((vector) => `(${vector})`).join(' or ');

export const matches = ([label, pattern]: Matcher): string =>
  `${label}=~${quote(`(?i)${pattern}`)}`;
export const differs = ([label, pattern]: Matcher): string =>
  `${label}!~${quote(`(?i)${pattern}`)}`;

export const aggregate = (how: 'sum' | 'max', labels: string[], vector: string): string =>
  `${how} by (${[...new Set(labels)].join(',')}) (${vector})`;

export const relabel = (
  vector: string,
  to: string,
  from: string,
  [pattern, replacement]: readonly [string, string] = ['(.+)', '$1'],
): string => `label_replace(${vector},"${to}",${quote(replacement)},"${from}",${quote(pattern)})`;

const labelled = (vector: string, label: string, value: string): string =>
  relabel(vector, label, label, ['.*', value]);

/** Adds vectors' series together even where their labels are the same, which `or` alone would not. */
export const together = (vectors: string[]): string =>
  either(vectors.length === 1 ? vectors : vectors.map((v, i) => labelled(v, 'part', String(i))));

/**
 * Stands for no value. VictoriaMetrics 1.79 can fill a label that is absent with another's value
 * when a label_replace does not match, so the labels that we write are never absent.
 */
const NONE = '-';

/** Gives each series the label `to`, from the first of `labels` that it has. */
export const withFirst = (vector: string, to: string, labels: string[]): string =>
  labels.reduceRight(
    (inner, label) => relabel(inner, to, label, [`([^${NONE}].*)`, '$1']),
    labelled(vector, to, NONE),
  );

/** Like `withFirst`, but a pod gives the name of its workload. */
export function withService(vector: string, to: string, labels: string[]): string {
  const sources = labels.map((label) => {
    const rewrites = rewritesFor(fieldKey(label));
    if (rewrites.length === 0) return label;
    // On a copy, as the label itself tells series apart.
    const copy = `${label}_workload`;
    vector = withFirst(vector, copy, [label]);
    for (const rewrite of rewrites) vector = relabel(vector, copy, copy, rewrite);
    return copy;
  });
  return withFirst(vector, to, sources);
}
