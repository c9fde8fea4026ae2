// A release is a version that a running service did not have a moment ago, or a restart.
import { EXPORTERS, RELEASE_KIND, type Exporter } from '@forewarn/telemetry';
import { aggregate, list } from '../promql.ts';
import type { MetricQuery } from '../queries.ts';
import { groupingOf, present, select, serviceLabelOf, sumOf } from './by-service.ts';
import { placingOf } from './placing.ts';
import { APPLICATION, CADVISOR, type Reading } from './readings.ts';
import type { Metric, Survey } from './survey.ts';

const KUBE_STATE = EXPORTERS.find(({ name }) => name === 'kube-state-metrics')!;
const VERSION_LABELS = [
  'service_version',
  'version',
  'app_version',
  'revision',
  'commit',
  'git_commit',
  'image',
  'destination_version',
];
/** The versions of runtimes and exporters are not a service's. */
const VERSION_METRIC =
  /^(?!go_|(prometheus|alertmanager|kubernetes|kube_state_metrics|\w+_exporter)_build)(\w+_)?(build|app|application)_info$|^target_info$/;
const GENERATION = 'kube_deployment_status_observed_generation';
const WANTED_REPLICAS = 'kube_deployment_spec_replicas';
/** A service may be away this long between two versions. */
const AWAY = '5m';

type Versioned = Metric & { exporter: Exporter };

export interface Releases {
  versioned: Versioned[];
  generation?: Versioned;
  /** Metrics that rise when a process restarts. */
  restarts: Versioned[];
}

export async function findReleases(
  survey: Survey,
  exporters: Exporter[],
  readings: Reading[],
): Promise<Releases> {
  async function find(name: string, exporter: Exporter): Promise<Versioned[]> {
    if (!exporters.includes(exporter) || !survey.names.includes(name)) return [];
    const metric = await survey.metric(name, exporter);
    return metric ? [{ ...metric, exporter }] : [];
  }
  const all = await find('kube_pod_container_info', KUBE_STATE);
  // cAdvisor's series are many, so they are read for this only where nothing else names images.
  const containers = all.length > 0 ? [] : readings.filter(({ exporter }) => exporter === CADVISOR);
  for (const name of survey.names.filter((each) => VERSION_METRIC.test(each)))
    all.push(...(await find(name, APPLICATION)));
  const hasVersion = (metric: Metric): boolean => present(metric, VERSION_LABELS).length > 0;
  const requests = readings.filter(
    ({ form, signal }) => signal.kind === 'requests' && (form === 'counter' || form === 'count'),
  );
  const versioned = [all, containers.slice(0, 1)].flat().filter(hasVersion);
  const canTellScaling = survey.names.includes(WANTED_REPLICAS);
  return {
    versioned: versioned.length > 0 ? versioned : requests.filter(hasVersion).slice(0, 1),
    restarts: [
      ...(await find('kube_pod_container_status_restarts_total', KUBE_STATE)),
      ...(await find('process_start_time_seconds', APPLICATION)),
    ],
    generation: canTellScaling ? (await find(GENERATION, KUBE_STATE))[0] : undefined,
  };
}

function newVersions(metric: Versioned): string {
  const label = serviceLabelOf([metric]);
  const versions = present(metric, VERSION_LABELS);
  // Only which versions there are matters, so a series that is seen twice does no harm.
  const plain = { ...metric, exporter: { ...metric.exporter, isKubernetes: false } };
  const grouping = groupingOf(label, [plain]);
  const seen = (vector: string): string => sumOf({ metric: plain, vector }, label, versions);
  const before = seen(`count_over_time(${select(metric)}[${AWAY}] offset $step)`);
  const fresh = `(${seen(select(metric))} unless ${before}) and on ${list(grouping)} ${before}`;
  return aggregate('count', grouping, fresh);
}

/** A Deployment's generation also rises when it is scaled. */
function newGenerations(metric: Versioned): string {
  const same = list(['deployment', ...placingOf(metric, metric.exporter).read]);
  const wanted = select({ ...metric, name: WANTED_REPLICAS });
  const risen = `${select(metric)} > ${select(metric)} offset $step`;
  const scaled = `stddev_over_time(${wanted}[${AWAY}]) > 0`;
  const vector = `((${risen}) unless on ${same} (${scaled})) > bool 0`;
  return sumOf({ metric, vector }, serviceLabelOf([metric]));
}

/** A start time that is worked out from the machine's uptime can move by a second. */
function newProcesses(metric: Versioned): string {
  const least = metric.exporter === APPLICATION ? 2 : 0;
  const vector = `(${select(metric)} - ${select(metric)} offset $step > ${least}) > bool 0`;
  return sumOf({ metric, vector }, serviceLabelOf([metric]));
}

export function releaseQueries({ versioned, generation, restarts }: Releases): MetricQuery[] {
  const promql = [
    ...versioned.map(newVersions),
    ...(generation ? [newGenerations(generation)] : []),
    ...restarts.map(newProcesses),
  ];
  return promql.length > 0 ? [{ kind: RELEASE_KIND, promql }] : [];
}
