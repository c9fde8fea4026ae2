// What a Prometheus holds that Forewarn can watch.
import type { Found } from '@forewarn/contracts';
import { findEntry } from '@forewarn/dataset';
import {
  planQueries,
  readHistory,
  SCOPE_ADVICE,
  type History,
  type Plan,
  type PrometheusClient,
  type Selection,
} from '@forewarn/sources';
import { LATENCY_KINDS, listSome, RELEASE_KIND, servicesOf } from '@forewarn/telemetry';

/** How far back metrics are looked for, and how much of that is read to show what they give. */
const SURVEY_SECONDS = 3600;
const SAMPLE_SECONDS = 1800;
/** A day shows the model each daily job once. Less is read where that would keep it from the present. */
const BACKFILL = { mostSeconds: 25 * 3600, leastSeconds: 3600, steps: 1500, serviceSteps: 30_000 };

const SIGNALS: [name: string, kinds: string[], from: string][] = [
  ['requests', ['workload'], 'an HTTP or RPC counter, a mesh or span metrics'],
  ['errors', ['error', 'error-ratio'], 'a status label on the requests'],
  ['latency', LATENCY_KINDS, 'a histogram of request durations'],
  ['CPU', ['cpu'], 'cAdvisor, or process metrics'],
  ['memory', ['mem'], 'cAdvisor, or process metrics'],
  ['limits', ['cpu-limit', 'mem-limit'], 'kube-state-metrics or cAdvisor'],
  ['replicas', ['replicas'], 'kube-state-metrics, or process metrics'],
];

/** A Prometheus, and what to read of it. */
export interface Reading {
  client: PrometheusClient;
  selection: Selection;
}

export function foundIn(
  plan: Plan,
  { recording, calls, places }: History,
  entry: string[] = [],
): Found {
  const kindsOf = (service: string): string[] =>
    recording.series.filter((each) => each.service === service).map(({ kind }) => kind);
  return {
    stepSeconds: plan.stepSeconds,
    rateWindowSeconds: plan.windowSeconds,
    scrapeSeconds: plan.discovery?.scrapeSeconds ?? null,
    exporters: plan.discovery?.exporters ?? [],
    services: Object.fromEntries(servicesOf(recording.series).map((s) => [s, kindsOf(s)])),
    ignored: plan.sets.flatMap(({ ignore }) => ignore),
    namingNotes: places.notes(SCOPE_ADVICE),
    calls,
    entryServices: findEntry(entry, recording.series[0] ? [recording] : [], calls).services,
    findsReleases: plan.sets.some((set) => set.metrics.some(({ kind }) => kind === RELEASE_KIND)),
  };
}

/** A row for each thing that is looked for. */
export function describeFound(found: Found): [what: string, text: string][] {
  const { services, calls, entryServices, scrapeSeconds, ignored } = found;
  const names = Object.keys(services);
  const missing = (from: string): string => `not found; it comes from ${from}`;
  function coverage(kinds: string[], from: string): string {
    const has = (name: string): boolean => services[name]!.some((kind) => kinds.includes(kind));
    const [some, rest] = [names.filter(has), names.filter((name) => !has(name))];
    if (some.length === 0) return missing(from);
    if (rest.length === 0) return 'every service';
    return rest.length <= some.length ? `all but ${listSome(rest)}` : `only ${listSome(some)}`;
  }
  const scraped = scrapeSeconds === null ? '' : `scraped every ${scrapeSeconds} s; `;
  const rows: [string, string][] = [
    ['services', names.length > 0 ? `${names.length}: ${listSome(names)}` : 'none has a value yet'],
    ...found.namingNotes.map((note): [string, string] => ['names', note]),
    ...SIGNALS.map(([name, kinds, from]): [string, string] => [name, coverage(kinds, from)]),
    [
      'releases',
      found.findsReleases
        ? 'from new versions, images and restarts, as far as they are exported'
        : missing('kube-state-metrics, or a version label on target_info or build_info'),
    ],
    ['calls', `${calls.length || missing('a mesh, a service graph or HTTP client metrics')}`],
    ['entry service', entryServices.join(', ') || 'not found; name it with --entry-service'],
    ['step', `${found.stepSeconds} s (${scraped}rates over ${found.rateWindowSeconds} s)`],
    ...found.exporters.map(({ name, metrics }): [string, string] => [
      `from ${name}`,
      listSome(metrics),
    ]),
    ['left out', ignored.join(', ')],
  ];
  return rows.filter(([, text]) => text);
}

/** Plans from the hour before a time, and reads the end of that hour. */
export async function discoverAt(
  { client, selection }: Reading,
  toSeconds: number,
  entry: string[] = [],
): Promise<{ plan: Plan; found: Found }> {
  const before = (seconds: number): { fromSeconds: number; toSeconds: number } => ({
    fromSeconds: toSeconds - seconds,
    toSeconds,
  });
  const plan = await planQueries(client, selection, before(SURVEY_SECONDS), { defaultSeconds: 15 });
  return {
    plan,
    found: foundIn(plan, await readHistory(client, plan, before(SAMPLE_SECONDS)), entry),
  };
}

/** How much history a new monitor of it should begin with, in seconds. */
export function backfillFor({ stepSeconds, services }: Found): number {
  const steps = Math.min(BACKFILL.steps, BACKFILL.serviceSteps / Object.keys(services).length);
  const seconds = Math.round(steps) * stepSeconds;
  return Math.min(BACKFILL.mostSeconds, Math.max(BACKFILL.leastSeconds, seconds));
}
