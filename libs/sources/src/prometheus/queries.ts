import { InputError, parseInput } from '@forewarn/contracts';
import { z } from 'zod';
import type { Grid, PrometheusClient, RangeSeries } from './client.ts';

/** Calls are looked for once in this long, which is how far back Prometheus finds a sample. */
const CALLS_STEP_SECONDS = 300;

export interface MetricQuery {
  kind: string;
  /** Gives one series for each value of the label `serviceLabel`. */
  promql: string;
  serviceLabel: string;
}

/** A preset, or a user's file. */
export interface QuerySet {
  name: string;
  metrics: MetricQuery[];
  /** Gives a series above zero for each pair of the labels `caller` and `callee`. */
  calls?: string;
  /** A preset covers more than most installations export, so its queries may be empty. */
  isPreset: boolean;
}

export interface ServiceSeries {
  service: string;
  kind: string;
  values: Float64Array;
}

const promql = z.string().trim().min(1);
const fileSchema = z.strictObject({
  serviceLabel: z.string().min(1).default('service'),
  metrics: z
    .record(z.string(), promql)
    .refine(
      (metrics) => Object.keys(metrics).every((kind) => /^[a-z\d]+([-_][a-z\d]+)*$/.test(kind)),
      'name each metric in lower-case letters, digits and hyphens',
    )
    .default({}),
  dependencies: promql.optional(),
});

/** The user's own queries, from their parsed file. `$window` stands for the rate window. */
export function parseQueries(content: unknown, file: string, windowSeconds: number): QuerySet {
  const { serviceLabel, metrics, dependencies } = parseInput(fileSchema, content, file);
  const fill = (text: string): string => text.replaceAll('$window', `${windowSeconds}s`);
  return {
    name: file,
    metrics: Object.entries(metrics).map(([kind, text]) => ({
      kind: kind.replaceAll('_', '-'),
      promql: fill(text),
      serviceLabel,
    })),
    calls: dependencies && fill(dependencies),
    isPreset: false,
  };
}

/** With no underscore, `<service>_<metric>` splits one way; with no sign, it is never a formula. */
export const serviceName = (label: string): string =>
  label
    .toLowerCase()
    .replace(/[^\p{L}\p{N}.-]+/gu, '-')
    .replace(/^-+|-+$/g, '');

async function run(
  client: PrometheusClient,
  subject: string,
  text: string,
  grid: Grid,
  labels: string[],
  isPreset: boolean,
): Promise<RangeSeries[]> {
  const series = await client.queryRange(text, grid).catch((error: unknown) => {
    if (error instanceof InputError) error.message = `${subject}: ${error.message}`;
    throw error;
  });
  const named = series.filter((s) => labels.every((label) => serviceName(s.labels[label] ?? '')));
  if (named.length === 0 && series[0] && !isPreset)
    throw new InputError(
      `${subject} has no label ${labels.join(' or no label ')}, but has ` +
        `{${Object.keys(series[0].labels).join(', ')}}. Write it as sum by (${labels.join(', ')}) (...).`,
    );
  return named.filter(({ values }) => values.some((value) => !Number.isNaN(value)));
}

/**
 * Each service's metrics on the grid. Where several sets give the same metric of a service, the
 * first counts. `answered` holds the queries that returned anything.
 */
export async function readServiceSeries(
  client: PrometheusClient,
  sets: QuerySet[],
  grid: Grid,
): Promise<{ series: ServiceSeries[]; answered: MetricQuery[] }> {
  const columns = new Map<string, ServiceSeries>();
  const answered: MetricQuery[] = [];
  for (const set of sets)
    for (const query of set.metrics) {
      const { kind, serviceLabel } = query;
      const subject = `query "${kind}" of ${set.name}`;
      const found = await run(client, subject, query.promql, grid, [serviceLabel], set.isPreset);
      const services = new Set<string>();
      for (const { labels, values } of found) {
        const service = serviceName(labels[serviceLabel]!);
        if (services.has(service))
          throw new InputError(
            `${subject} has several series for the service "${service}". ` +
              `Combine them, as in sum by (${serviceLabel}) (...).`,
          );
        services.add(service);
        const column = `${service}_${kind}`;
        if (!columns.has(column)) columns.set(column, { service, kind, values });
      }
      if (found.length > 0) answered.push(query);
    }
  return { series: [...columns.keys()].toSorted().map((key) => columns.get(key)!), answered };
}

/** The calls seen during the grid, as `[caller, callee]`, possibly with repeats. */
export async function readCalls(
  client: PrometheusClient,
  sets: QuerySet[],
  { startSeconds, stepSeconds, length }: Grid,
): Promise<[string, string][]> {
  const grid = {
    startSeconds,
    stepSeconds: CALLS_STEP_SECONDS,
    length: Math.ceil((length * stepSeconds) / CALLS_STEP_SECONDS),
  };
  const calls: [string, string][] = [];
  for (const set of sets) {
    if (!set.calls) continue;
    const subject = `query "dependencies" of ${set.name}`;
    const found = await run(client, subject, set.calls, grid, ['caller', 'callee'], set.isPreset);
    for (const { labels, values } of found)
      if (values.some((value) => value > 0))
        calls.push([serviceName(labels.caller!), serviceName(labels.callee!)]);
  }
  return calls;
}
