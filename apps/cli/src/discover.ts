import { InputError } from '@forewarn/contracts';
import { findEntry, listSome } from '@forewarn/dataset';
import {
  formatQueries,
  planQueries,
  readHistory,
  type History,
  type Plan,
} from '@forewarn/sources';
import { LATENCY_KINDS, RELEASE_KIND, servicesOf } from '@forewarn/telemetry';
import writeFileAtomic from 'write-file-atomic';
import type { PrometheusOptions } from './prometheus-options.ts';
import { givenSeconds, openSession, type Session } from './prometheus-session.ts';
import { printResult, type JsonOption } from './server/result.ts';
import { formatTable } from './table.ts';

/** How far back metrics are looked for, and how much of that is read to show what they give. */
const SURVEY_SECONDS = 3600;
const SAMPLE_SECONDS = 1800;

const SIGNALS: [name: string, kinds: string[], from: string][] = [
  ['requests', ['workload'], 'an HTTP or RPC counter, a mesh or span metrics'],
  ['errors', ['error', 'error-ratio'], 'a status label on the requests'],
  ['latency', LATENCY_KINDS, 'a histogram of request durations'],
  ['CPU', ['cpu'], 'cAdvisor, or process metrics'],
  ['memory', ['mem'], 'cAdvisor, or process metrics'],
  ['limits', ['cpu-limit', 'mem-limit'], 'kube-state-metrics or cAdvisor'],
  ['replicas', ['replicas'], 'kube-state-metrics, or process metrics'],
];

/** What a plan reads, as far as some history shows. */
export interface Found {
  stepSeconds: number;
  rateWindowSeconds: number;
  scrapeSeconds: number | null;
  exporters: { name: string; metrics: string[] }[];
  /** Each one's kinds. */
  services: Record<string, string[]>;
  ignored: string[];
  calls: History['calls'];
  entryServices: string[];
  findsReleases: boolean;
}

export function foundIn(plan: Plan, { recording, calls }: History, entry: string[] = []): Found {
  const kindsOf = (service: string): string[] =>
    recording.series.filter((each) => each.service === service).map(({ kind }) => kind);
  return {
    stepSeconds: plan.stepSeconds,
    rateWindowSeconds: plan.windowSeconds,
    scrapeSeconds: plan.discovery?.scrapeSeconds ?? null,
    exporters: plan.discovery?.exporters ?? [],
    services: Object.fromEntries(servicesOf(recording.series).map((s) => [s, kindsOf(s)])),
    ignored: plan.sets.flatMap(({ ignore }) => ignore),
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

export const formatFound = (shown: string, found: Found): string =>
  formatTable(['Prometheus', shown], describeFound(found));

/** Plans from the hour before a time, and reads the end of that hour. */
export async function discoverAt(
  { client, selection }: Session,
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

interface Options extends JsonOption, PrometheusOptions {
  step?: string;
  at?: string;
  out?: string;
}

export async function discover(url: string, options: Options): Promise<void> {
  if (options.queries && options.out)
    throw new InputError('--out saves what discovery finds. Leave out --queries.');
  const session = await openSession(url, options);
  const toSeconds = givenSeconds('--at', options.at) ?? Math.floor(Date.now() / 1000);
  const { plan, found } = await discoverAt(session, toSeconds);
  let next = 'Save the queries with --out FILE, to edit them.';
  if (options.out) {
    const { stepSeconds, sets } = plan;
    await writeFileAtomic(options.out, formatQueries(sets.at(-1)!, stepSeconds));
    next = `Wrote the queries to ${options.out}. Give it as --queries.`;
  }
  printResult(options, found, `${formatFound(session.client.shown, found)}\n\n${next}`);
}
