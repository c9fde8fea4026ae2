// From what a server holds to the queries that read its services.
import { InputError } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import { EXPORTERS, formatTime, listSome, type Exporter } from '@forewarn/telemetry';
import { group, groups, max, median, min, sort } from 'd3-array';
import type { PrometheusClient } from '../client.ts';
import type { MetricQuery, QuerySet } from '../queries.ts';
import { namingOf, SERVICE } from './by-service.ts';
import { findCallQueries } from './calls.ts';
import { findHosts, hostQueries, NODE_EXPORTER } from './hosts.ts';
import { APPLICATION, findReadings, PLAIN, type Reading } from './readings.ts';
import { findReleases, releaseQueries } from './releases.ts';
import { signalQueries, type WindowOf } from './signal-queries.ts';
import { requireScope, startSurvey, type Scope, type Survey } from './survey.ts';

/** Prometheus's own default, for a server that has yet to scrape anything twice. */
const DEFAULT_SCRAPE_SECONDS = 60;
const USUAL_SCRAPE_SECONDS = [1, 5, 10, 15, 30, 60, 120, 300];
const MAX_SCRAPE_SECONDS = 300;
const SHOWN_NAMES = 30;
/** A process that exports one of these is part of the monitoring. */
const MONITORING_SIGN =
  /^((prometheus|alertmanager|pushgateway|thanos|grafana|loki|cortex|kubernetes|\w+_exporter)_build_info|vm_app_version|cadvisor_version_info)$/;
/** What every target or client library exports, which says nothing of what a server is for. */
const COMMON_NAME = /^(up$|scrape_|go_|process_|promhttp_|prometheus_|net_conntrack_|ALERTS)/;

const ALL = [...EXPORTERS, PLAIN, NODE_EXPORTER];
const presetOf = ({ name, preset }: Exporter): string => preset ?? name;
const PRESETS = group(ALL, presetOf);

export interface DiscoveryScope extends Scope {
  /** The exporters to read, best first. None means all. */
  presets: string[];
}

export interface Discovery {
  /** The names of the metrics that are read, for each preset that has any. */
  exporters: { name: string; metrics: string[] }[];
  /** The usual time between samples, and the longest. */
  scrapeSeconds: number;
  slowestScrapeSeconds: number;
  /** As far as a few probes show, the period has no data before this time. */
  firstSeconds: number;
  /** The window that most rates are taken over at this step. */
  windowSeconds(stepSeconds: number): number;
  /** With no window given, each metric has the shortest that its scrape interval allows. */
  queries(stepSeconds: number, windowSeconds?: number): QuerySet;
}

/** Throws if the scope is wrong. It sends nothing. */
export function exportersIn(scope: DiscoveryScope): Exporter[] {
  requireScope(scope);
  if (scope.presets.length === 0) return ALL;
  return scope.presets.flatMap((name) => {
    if (PRESETS.has(name)) return PRESETS.get(name)!;
    throw new InputError(
      `there is no preset "${name}". Choose from ${[...PRESETS.keys()].join(', ')}.`,
    );
  });
}

/** It holds every rise since the step before, and two scrapes even when one is a little late. */
const windowFor = (scrapeSeconds: number, stepSeconds: number): number =>
  Math.max(stepSeconds, scrapeSeconds) + Math.ceil(1.1 * scrapeSeconds - 1e-9);

const wholeScrape = (seconds: number): number =>
  Math.min(MAX_SCRAPE_SECONDS, Math.max(1, Math.round(seconds)));

function nothingFound(
  { shown }: PrometheusClient,
  { names }: Survey,
  { presets, namespaces, labels }: DiscoveryScope,
  { fromSeconds, toSeconds }: Period,
): InputError {
  const when = `from ${formatTime(Math.floor(fromSeconds))} to ${formatTime(Math.floor(toSeconds))}`;
  const what = presets.length > 0 ? `preset ${presets.join(', ')}` : 'discovery';
  const isNarrowed = namespaces.length > 0 || Object.keys(labels).length > 0;
  const where = `${when}${isNarrowed ? ', with those namespaces and labels' : ''}`;
  const own = sort(names, (name) => COMMON_NAME.test(name));
  return new InputError(
    `${what} returned nothing: ${shown} has ` +
      (names.length === 0
        ? `no metrics ${where}. Check that its targets have been scraped, and its retention.`
        : `no metric of a service that Forewarn knows ${where}. It has ${listSome(own, SHOWN_NAMES)}. ` +
          'Say what to read with --queries (docs/reference/prometheus.md).'),
  );
}

/** The services that are only Prometheus, its exporters and the like. */
async function findMonitoring(survey: Survey, readings: Reading[]): Promise<string[]> {
  const serving = readings.filter(({ signal }) => signal.kind === 'requests');
  const found = new Set<string>();
  for (const name of survey.names.filter((each) => MONITORING_SIGN.test(each)))
    for (const service of (await survey.metric(name, APPLICATION))?.services ?? [])
      if (!serving.some(({ services }) => services.includes(service))) found.add(service);
  return [...found].toSorted();
}

/** One query for each kind, whose alternatives are in the order of the exporters. */
const merged = (queries: MetricQuery[]): MetricQuery[] =>
  groups(queries, ({ kind, isHistogram }) => `${kind}/${isHistogram}`).map(([, own]) => ({
    ...own[0]!,
    promql: own.flatMap(({ promql }) => promql),
  }));

export async function discover(
  client: PrometheusClient,
  scope: DiscoveryScope,
  period: Period,
): Promise<Discovery> {
  const exporters = exportersIn(scope);
  const survey = await startSurvey(client, scope, period);
  const readings = await findReadings(survey, exporters);
  const hosts = exporters.includes(NODE_EXPORTER) ? await findHosts(survey) : undefined;
  const ignore = scope.presets.length > 0 ? [] : await findMonitoring(survey, readings);
  const used = readings.filter(({ services }) => services.some((s) => !ignore.includes(s)));
  if (used.length === 0 && !hosts) throw nothingFound(client, survey, scope, period);
  const releases = await findReleases(survey, exporters, readings);
  const calls = await findCallQueries(survey, exporters);

  const sampled = [...used, ...(hosts ? [hosts] : [])].map(({ sampling }) => sampling);
  const measured = sampled.flatMap((sampling) => sampling.measured);
  const ofRequests = used.flatMap((r) => (r.signal.kind === 'requests' ? r.sampling.measured : []));
  const counted = sampled.flatMap((sampling) => sampling.counted);
  // A count is too low where the series is young, and with one sample it says nothing.
  const atMostSeconds = min(counted.filter((seconds) => seconds < MAX_SCRAPE_SECONDS + 60)) ?? 0;
  const guess = USUAL_SCRAPE_SECONDS.findLast((seconds) => seconds <= 1.1 * atMostSeconds);
  const scrapeSeconds = wholeScrape(
    median(ofRequests) ?? median(measured) ?? guess ?? DEFAULT_SCRAPE_SECONDS,
  );
  const slowestScrapeSeconds = wholeScrape(max(measured) ?? scrapeSeconds);

  function queries(stepSeconds: number, windowSeconds?: number): QuerySet {
    const windowOf: WindowOf = ({ sampling, form }) => {
      // A level that never rises is not measured, and too long a window does it little harm.
      const level = form === 'gauge' ? max(sampling.counted) : undefined;
      const seconds = wholeScrape(max(sampling.measured) ?? level ?? slowestScrapeSeconds);
      return windowSeconds ?? windowFor(seconds, stepSeconds);
    };
    const kept = readings.filter((each) => used.includes(each) || each.services.length === 0);
    const metrics = exporters.flatMap((exporter) =>
      exporter === NODE_EXPORTER && hosts
        ? hostQueries(hosts, windowOf({ ...hosts, form: 'counter' }))
        : signalQueries(
            kept.filter((reading) => reading.exporter === exporter),
            windowOf,
          ),
    );
    const named = [
      ...kept,
      ...releases.versioned,
      ...releases.restarts,
      ...(releases.generation ? [releases.generation] : []),
    ];
    return {
      name: scope.presets.length > 0 ? `preset ${scope.presets.join(', ')}` : 'discovery',
      serviceLabels: [...new Set([SERVICE, ...named.flatMap(namingOf)])],
      metrics: merged([...metrics, ...releaseQueries(releases)]),
      calls,
      ignore,
      isDiscovered: true,
    };
  }

  return {
    exporters: [
      ...groups(used, ({ exporter }) => presetOf(exporter)).map(([name, own]) => ({
        name,
        metrics: [...new Set(own.map(({ family }) => family))],
      })),
      ...(hosts ? [{ name: NODE_EXPORTER.name, metrics: ['node_*'] }] : []),
    ],
    scrapeSeconds,
    slowestScrapeSeconds,
    firstSeconds: Math.max(period.fromSeconds, min(sampled, (s) => s.firstSeconds) ?? 0),
    windowSeconds: (stepSeconds) => windowFor(scrapeSeconds, stepSeconds),
    queries,
  };
}
