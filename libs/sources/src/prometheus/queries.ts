// A set of queries, and the YAML file that holds one.
import { parseInput } from '@forewarn/contracts';
import { Document, isScalar, Scalar, visit } from 'yaml';
import { z } from 'zod';

/** In a query of calls, the other labels of a place are the caller's. */
export const CALLEE_NAMESPACE = 'callee_namespace';

export interface MetricQuery {
  kind: string;
  /** Each gives one series for each service and place. At each time, the first that is above zero counts. */
  promql: string[];
  /** They give the buckets of histograms instead, and the kinds are its percentiles. */
  isHistogram?: boolean;
}

/** What discovery wrote, or a user's file. */
export interface QuerySet {
  name: string;
  /** The first of these labels that a series has names its service. */
  serviceLabels: string[];
  metrics: MetricQuery[];
  /** Each gives a series above zero for each pair of the labels `caller` and `callee`. */
  calls: string[];
  /** Services that are left out. */
  ignore: string[];
  /** Discovery's queries cover what may happen, so some of them may be empty. */
  isDiscovered: boolean;
}

const text = z.string().trim().min(1);
const several = z.preprocess(
  (given) => (typeof given === 'string' ? [given] : given),
  z.array(text).min(1).max(32),
);
const byKind = z
  .record(z.string(), several)
  .refine(
    (metrics) => Object.keys(metrics).every((kind) => /^[a-z\d]+([-_][a-z\d]+)*$/.test(kind)),
    'name each metric in lower-case letters, digits and hyphens',
  )
  .default({});
const fileSchema = z.strictObject({
  stepSeconds: z.int().min(1).max(300).optional(),
  serviceLabel: several.default(['service']),
  ignore: z.array(text).default([]),
  metrics: byKind,
  histograms: byKind,
  dependencies: several.optional(),
});

export interface QueriesFile extends QuerySet {
  /** The step that its windows were written for. */
  stepSeconds?: number;
}

/** The user's own queries, from their parsed file. */
export function parseQueries(content: unknown, file: string): QueriesFile {
  const parsed = parseInput(fileSchema, content, file);
  const queriesOf = (given: Record<string, string[]>, isHistogram: boolean): MetricQuery[] =>
    Object.entries(given).map(([kind, promql]) => ({
      kind: kind.replaceAll('_', '-'),
      promql,
      isHistogram,
    }));
  return {
    name: file,
    stepSeconds: parsed.stepSeconds,
    serviceLabels: parsed.serviceLabel,
    metrics: [...queriesOf(parsed.metrics, false), ...queriesOf(parsed.histograms, true)],
    calls: parsed.dependencies ?? [],
    ignore: parsed.ignore,
    isDiscovered: false,
  };
}

/** Fills in `$window` and `$step`. */
export function withTiming(set: QuerySet, stepSeconds: number, windowSeconds: number): QuerySet {
  const fill = (promql: string): string =>
    promql.replaceAll('$window', `${windowSeconds}s`).replaceAll('$step', `${stepSeconds}s`);
  return {
    ...set,
    metrics: set.metrics.map((query) => ({ ...query, promql: query.promql.map(fill) })),
    calls: set.calls.map(fill),
  };
}

/** The text of a file from which `parseQueries` gives the same queries. */
export function formatQueries(set: QuerySet, stepSeconds: number): string {
  const bare = (texts: string[]): string | string[] => (texts.length === 1 ? texts[0]! : texts);
  const section = (isHistogram: boolean): object | undefined => {
    const own = set.metrics.filter((query) => Boolean(query.isHistogram) === isHistogram);
    return own[0] && Object.fromEntries(own.map(({ kind, promql }) => [kind, bare(promql)]));
  };
  const document = new Document({
    stepSeconds,
    serviceLabel: bare(set.serviceLabels),
    ignore: set.ignore[0] && set.ignore,
    metrics: section(false),
    histograms: section(true),
    dependencies: set.calls[0] && bare(set.calls),
  });
  document.commentBefore = ' Written by "forewarn discover". Edit it, and give it as --queries.';
  // In a block, PromQL's quotes and backslashes stand as they are.
  visit(document, (_key, node) => {
    if (isScalar(node) && String(node.value).includes('(')) node.type = Scalar.BLOCK_FOLDED;
  });
  return document.toString({ lineWidth: 110 });
}
