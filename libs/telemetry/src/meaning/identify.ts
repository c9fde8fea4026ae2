// What a series' labels say: whose it is, whether it repeats another, and all that bears on its
// meaning. It needs no dataset.yaml, so a receiver can do it and then forget the labels.
import { hashOf, hashOfLabels } from '../hash.ts';
import { placedBy, placeLabelsOf, RESOURCE_LABELS } from '../places/place.ts';
import { workloadOf } from '../pod-names.ts';
import type { Labels, MetricSource } from '../records.ts';
import { cachedFieldKey as keyOf } from '../service-names.ts';
import {
  ANY_FAILED,
  EXPORTERS,
  OBJECT_LABELS,
  REPLICA_LABELS,
  type Exporter,
  type Matcher,
} from './exporters.ts';
import { isImage } from './file-systems.ts';
import { parseMetricName, spellingsOf, type MetricName, type Spelling } from './metric-names.ts';
import { convertedBound, declaredUnit, type Unit } from './units.ts';
import { isOfOneProcess, versionsOf, type Version } from './versions.ts';

/** A metric, or one bucket or quantile of it, with only the labels that bear on its meaning. */
export interface MetricPart {
  metric: string;
  type?: MetricSource['type'];
  labels: {
    le?: string;
    quantile?: string;
    /** Where a label tells failed requests from the rest. */
    status?: 'error' | 'ok';
    /** Its name in the table. */
    exporter?: string;
    /** On a pod's total, which counts only where its containers' own series are missing. */
    level?: 'pod';
    /** Its values are in seconds or bytes, whatever its name says. */
    unit?: 'converted';
    /** On a file system that cannot be written to. */
    medium?: 'image';
  };
}

/** Where a series comes from, as hashes. */
export interface Origin {
  /** Of all its labels. A histogram's buckets share it. */
  id: number;
  /** The OTLP resource that sent it, or zero. */
  writer: number;
  /** The pod or process that it describes. */
  replica: number;
  /** What it has in common with the series that may repeat it, such as its container. Else zero. */
  object: number;
  /** These two are for noticing releases. */
  versions?: Version[];
  isOfOneProcess?: boolean;
}

export interface Identity {
  /** With its place. */
  service: string;
  part: MetricPart;
  origin: Origin;
  /** What to multiply its values by. */
  factor: number;
}

const MAX_CACHED_NAMES = 5000;
const POD_KEYS = ['exportedpod', 'k8spodname', 'pod', 'podname', 'kubernetespodname'];
const NAMESPACE_KEYS = ['cluster', 'exportednamespace', 'k8snamespacename', 'namespace'];
const PROCESS_KEYS = [
  ...REPLICA_LABELS.map(keyOf),
  'serviceinstanceid',
  'instanceid',
  'replica',
  'host',
  'hostname',
  'node',
  'server',
  'ip',
  'task',
  'taskid',
  'containerid',
  'pid',
];
/** kube-state-metrics puts several things in one metric, which make no sense added up. */
const VARIANT_KEYS = ['resource', 'phase', 'condition', 'reason', 'status'];

/** The labels in which a restarted container differs from the one before. */
const RESTARTED = { id: '', name: '', image: '' };
/** And those in which the copies from a pair of Prometheus servers do. */
const COPIED = { prometheus_replica: '', __replica__: '' };

/** What the series that repeat each other have in common, or zero if there can be none. */
function copyOf(labels: Labels, isContainer: boolean): number {
  if (isContainer) return hashOfLabels({ ...labels, ...COPIED, ...RESTARTED });
  return labels.prometheus_replica || labels.__replica__
    ? hashOfLabels({ ...labels, ...COPIED })
    : 0;
}

/** A series' labels that have a value, under their names in any spelling. */
type Fields = Map<string, string>;

interface Reading {
  fields: Fields;
  id: number;
  replica: number;
  labels: Labels;
  /** That of the metric which last came with these labels. */
  matched?: { metric: string; match: Match | undefined; placed?: string };
}

let latest: Reading | undefined;

const hashOfFields = (fields: Fields, keys: string[], seed: number): number =>
  keys.reduce((hash, key) => hashOf(fields.get(key) ?? '', hash) || hash, seed);

const podOf = (fields: Fields): string | undefined =>
  fields.get(POD_KEYS.find((key) => fields.has(key))!);

/** Done once for a histogram's buckets, which come in a row and share their labels. */
function readLabels({ labels, writer = 0 }: MetricSource): Reading {
  if (latest?.labels === labels) return latest;
  const fields: Fields = new Map();
  for (const name in labels) if (labels[name]) fields.set(keyOf(name), labels[name]);
  // Behind a Collector, the pod is the Collector's.
  const pod =
    fields.has('exportedinstance') && !fields.has('exportedpod') ? undefined : podOf(fields);
  const replica = pod
    ? hashOf(pod, hashOfFields(fields, NAMESPACE_KEYS, 0))
    : hashOfFields(fields, PROCESS_KEYS, writer);
  return (latest = { labels, fields, id: hashOfLabels(labels, writer), replica });
}

interface Candidates {
  name: MetricName;
  /** Each exporter that could have written it. */
  matches: { exporter: Exporter; spelling?: Spelling }[];
}

const candidatesByMetric = new Map<string, Candidates>();

function candidatesOf(metric: string): Candidates {
  let found = candidatesByMetric.get(metric);
  if (found) return found;
  const name = parseMetricName(metric);
  const spellings = spellingsOf(name);
  const matches: Candidates['matches'] = spellings.length
    ? spellings.map((spelling) => ({ exporter: spelling.exporter, spelling }))
    : EXPORTERS.filter(({ family }) => family?.test(name.whole)).map((exporter) => ({ exporter }));
  found = { name, matches };
  if (candidatesByMetric.size === MAX_CACHED_NAMES) candidatesByMetric.clear();
  candidatesByMetric.set(metric, found);
  return found;
}

const patterns = new Map<string, RegExp>();

/** Undefined if the series has no such label. */
function test([label, pattern]: Matcher, fields: Fields): boolean | undefined {
  const value = fields.get(keyOf(label));
  if (value === undefined) return undefined;
  if (!patterns.has(pattern)) patterns.set(pattern, new RegExp(`^(?:${pattern})$`, 'is'));
  return patterns.get(pattern)!.test(value);
}

const admits = ({ only = [], except = [] }: Exporter, fields: Fields): boolean =>
  only.every((matcher) => test(matcher, fields) !== false) &&
  !except.some((matcher) => test(matcher, fields));

function statusOf(failed: Matcher[], fields: Fields): MetricPart['labels']['status'] {
  const results = failed.map((matcher) => test(matcher, fields));
  return results.includes(true) ? 'error' : results.includes(false) ? 'ok' : undefined;
}

function serviceOf({ service }: Exporter, fields: Fields): string | undefined {
  const label = service.find((name) => fields.has(keyOf(name)));
  return label && workloadOf(keyOf(label), fields.get(keyOf(label))!);
}

const CADVISOR = EXPORTERS.find(({ name }) => name === 'cadvisor')!;

/** The exporters that a series may be from. A query's result has lost its name, but not its labels. */
function matchesOf({ matches }: Candidates, fields: Fields): Candidates['matches'] {
  const hasSign = ({ exporter }: Candidates['matches'][number]): boolean | undefined =>
    exporter.sign === undefined ? undefined : fields.has(keyOf(exporter.sign));
  const possible = matches.filter((match) => hasSign(match) !== false);
  // An application's `duration` is not a span's, however few of the spans count.
  if (possible.some(hasSign)) return possible.filter((match) => match.spelling?.listed);
  // The kubelet's own statistics share some names with cAdvisor's, but have no cgroup.
  const isKubelet = fields.has('k8spodname') && !fields.has('id');
  if (possible.length > 1 && possible[0]!.exporter === CADVISOR)
    return possible.filter(({ exporter }) => (exporter === CADVISOR) !== isKubelet);
  const isCgroup = fields.get('id')?.startsWith('/') || fields.get('job') === 'kubelet';
  return isCgroup && !possible.some(({ exporter }) => exporter.isKubernetes)
    ? [{ exporter: CADVISOR }]
    : possible;
}

const containerOf = (fields: Fields): string | undefined =>
  fields.get('container') ?? fields.get('containername');

/** Whether a series of cAdvisor's is a sandbox's, or the sum of a node's or a slice's containers. */
function isNoWorkload(fields: Fields): boolean {
  if (containerOf(fields)) return false;
  if (podOf(fields)) return /pause/.test(fields.get('image') ?? '');
  return Boolean(fields.get('id')?.startsWith('/')) && !fields.has('name');
}

/** A unit that is declared wins over one in the name, which wins over the table's. */
function unitOf(source: MetricSource, name: MetricName, spelling?: Spelling): Unit | undefined {
  if (name.suffix === 'count') return undefined;
  const isDuration = spelling?.signal.kind === 'requests';
  const usual = name.unit || !isDuration ? undefined : spelling.listed?.unit;
  const isTimed = name.suffix === 'sum' || (source.le ?? source.labels.le ?? quantileOf(source));
  return declaredUnit(source.unit ?? '') ?? (isTimed ? usual : undefined);
}

const quantileOf = (source: MetricSource): string | undefined =>
  (source.quantile ?? source.labels.quantile) || undefined;

/** A bucket's bound, in any of its spellings. NaN for what is no bucket. */
export const boundOf = ({ le, labels }: MetricSource): number =>
  Number((le ?? labels.le)?.replace(/^\+?inf$/i, 'Infinity') || NaN);

/** What a metric's name and labels say, whichever of its buckets or quantiles is at hand. */
interface Match extends Partial<Candidates['matches'][number]> {
  metric: string;
  name: MetricName;
  status: MetricPart['labels']['status'];
}

function matchOf(metric: string, fields: Fields): Match | undefined {
  if (/^kube[_.]/.test(metric))
    metric = [metric, ...VARIANT_KEYS.flatMap((key) => fields.get(key) ?? [])].join('_');
  const candidates = candidatesOf(metric);
  const { name } = candidates;
  const matches = matchesOf(candidates, fields);
  // Only a pod's sandbox has its network's series.
  const isNetwork = name.whole.startsWith('container-network-') && podOf(fields) !== undefined;
  const match = isNetwork ? matches[0] : matches.find(({ exporter }) => admits(exporter, fields));
  if (!match && (matches.length > 0 || isStray(name, fields))) return undefined;
  const { exporter, spelling } = match ?? {};
  if (exporter === CADVISOR && !isNetwork && isNoWorkload(fields)) return undefined;
  const status = statusOf(spelling?.signal.failed ?? ANY_FAILED, fields);
  return { metric, name, exporter, spelling, status };
}

function placedName(
  service: string,
  { writer }: MetricSource,
  fields: Fields,
  exporter?: Exporter,
): string {
  if (fields.size === 0) return service;
  const has = (label: string): boolean => fields.has(keyOf(label));
  const labels = writer && !exporter?.placedBy ? RESOURCE_LABELS : placeLabelsOf(has, exporter);
  // OpenTelemetry's services reach Prometheus as the job `namespace/name`.
  const [namespace, name] = (fields.get('exportedjob') ?? fields.get('job'))?.split('/') ?? [];
  const ofJob = name?.toLowerCase() === service.toLowerCase() ? namespace : undefined;
  return placedBy(
    service,
    labels,
    (key) => fields.get(key) ?? (key === 'servicenamespace' ? ofJob : undefined),
  );
}

/** Undefined for a series that repeats others, or that describes no service. */
export function identify(source: MetricSource): Identity | undefined {
  const reading = readLabels(source);
  const { fields, id, replica } = reading;
  if (reading.matched?.metric !== source.metric)
    reading.matched = { metric: source.metric, match: matchOf(source.metric, fields) };
  if (!reading.matched.match) return undefined;
  const { metric, name, exporter, spelling, status } = reading.matched.match;

  const unit = unitOf(source, name, spelling);
  const factor = unit?.factor ?? 1;
  const bound = boundOf(source);
  const quantile = quantileOf(source);
  const labels: MetricPart['labels'] = {};
  if (!Number.isNaN(bound)) labels.le = String(convertedBound(bound, factor));
  if (quantile) labels.quantile = String(Number(quantile));
  if (status) labels.status = status;
  if (spelling) labels.exporter = spelling.exporter.name;
  if (exporter === CADVISOR && !containerOf(fields)) labels.level = 'pod';
  if (unit) labels.unit = 'converted';
  if (isImage(fields.get('fstype'))) labels.medium = 'image';

  // An application's service is named as that of any other series, log line or span.
  const isOutside = exporter && exporter.name !== 'application' && !source.isServiceStated;
  const described = exporter?.isKubernetes ? objectOf(exporter, fields) : 0;
  const service = (isOutside && serviceOf(exporter, fields)) || source.service;
  // A bucket says nothing that its histogram's other parts do not.
  const running =
    labels.le && labels.le !== 'Infinity'
      ? undefined
      : { service, metric, exporter: exporter?.name, fields, pod: podOf(fields) };
  return {
    service: (reading.matched.placed ??= placedName(service, source, fields, exporter)),
    part: { metric, type: source.type, labels },
    origin: {
      id,
      writer: source.writer ?? 0,
      replica: described && !podOf(fields) ? described : replica,
      object: spelling && described ? described : copyOf(source.labels, described !== 0),
      versions: running && versionsOf(running),
      isOfOneProcess: running && isOfOneProcess(running),
    },
    factor: labels.le ? 1 : factor,
  };
}

/** Istio's client side under a name of the user's, and what kube-state-metrics says of nodes and the like. */
const isStray = (name: MetricName, fields: Fields): boolean =>
  fields.get('reporter') === 'source' ||
  fields.get('container')?.toLowerCase() === 'pod' ||
  (name.whole.startsWith('kube-') && /kube-state-metrics/.test(fields.get('job') ?? ''));

function objectOf({ service }: Exporter, fields: Fields): number {
  const keys = service.map(keyOf).filter((key) => fields.has(key));
  if (keys.length === 0) return 0;
  // Docker's containers have no pod, and are told apart by their names.
  const naming = podOf(fields) ? [keys[0]!, 'k8spodname'] : [...keys, 'instance'];
  const core = fields.get('cpu') === 'total' ? [] : ['cpu'];
  return hashOfFields(fields, [...naming, ...OBJECT_LABELS.map(keyOf), ...core], 0);
}
