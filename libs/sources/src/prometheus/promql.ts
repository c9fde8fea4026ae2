// Pieces of PromQL. Users' text goes in only through `quote`.
import type { Matcher, Rewrite } from '@forewarn/telemetry';

/** Every JSON string is a PromQL string with the same meaning. */
export const quote = (text: string): string => JSON.stringify(text);

/** For each set of labels, the first of the vectors that has it. */
export const either = (vectors: string[]): string =>
  vectors.length === 1 ? vectors[0]! : vectors.map((vector) => `(${vector})`).join(' or ');

const caseless = (pattern: string): string => (/[a-z]/i.test(pattern) ? `(?i)${pattern}` : pattern);

export const matches = ([label, pattern]: Matcher): string =>
  pattern === '.+' ? `${label}!=""` : `${label}=~${quote(caseless(pattern))}`;
export const differs = ([label, pattern]: Matcher): string =>
  `${label}!~${quote(caseless(pattern))}`;

/** A pattern that matches these texts and no other. */
export const anyOf = (texts: string[]): string =>
  texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');

export const selector = (name: string, matchers: string[]): string =>
  matchers.length > 0 ? `${name}{${matchers.join(',')}}` : name;

export const list = (labels: string[]): string => `(${[...new Set(labels)].join(', ')})`;

export const aggregate = (
  how: 'sum' | 'max' | 'avg' | 'count',
  labels: string[],
  vector: string,
): string => `${how} by ${list(labels)} (${vector})`;

export const relabel = (
  vector: string,
  to: string,
  from: string,
  [pattern, replacement]: readonly [string, string] = ['(.+)', '$1'],
): string => `label_replace(${vector},"${to}",${quote(replacement)},"${from}",${quote(pattern)})`;

export const labelled = (vector: string, label: string, value: string): string =>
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

/** A label that names a service, and how a value such as a pod's name becomes that of its workload. */
export interface ServiceLabel {
  name: string;
  rewrites: Rewrite[];
}

/** Like `withFirst`, for labels that name a service. The server works out each step for every row. */
export function withService(vector: string, to: string, labels: ServiceLabel[]): string {
  // On a copy, as the label itself tells series apart.
  const rewritten = (copy: string, copied: string, { rewrites }: ServiceLabel): string =>
    rewrites.reduce((inner, rewrite) => relabel(inner, copy, copy, rewrite), copied);
  if (labels.length === 1)
    return rewritten(to, relabel(vector, to, labels[0]!.name, ['(.*)', '$1']), labels[0]!);
  const sources = labels.map((label) => {
    if (label.rewrites.length === 0) return label.name;
    const copy = `${label.name}_workload`;
    vector = rewritten(copy, withFirst(vector, copy, [label.name]), label);
    return copy;
  });
  return withFirst(vector, to, sources);
}
