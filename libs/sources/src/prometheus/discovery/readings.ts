// Finds which of a server's metrics the table of exporters knows, and how each is to be read.
import {
  ANY_FAILED,
  EXPORTERS,
  isKnownKind,
  kindOf,
  parseMetricName,
  spellingsOf,
  type Exporter,
  type Signal,
} from '@forewarn/telemetry';
import { sort } from 'd3-array';
import type { Metric, Sampling, Survey } from './survey.ts';

/** What monitoring itself exports. Its load follows the queries that it is sent, ours among them. */
const MONITORING =
  /^(prometheus|promhttp|alertmanager|pushgateway|thanos|cortex|loki|grafana|vm(agent|alert)?|kubelet|otelcol|forewarn)_/;

export type Form =
  | 'gauge'
  | 'counter'
  /** The count of a histogram or a summary, then its other parts. */
  | 'count'
  | 'sum'
  | 'bucket'
  | 'quantile'
  | 'native';

/** One metric, and what it says. */
export interface Reading extends Metric {
  exporter: Exporter;
  signal: Signal;
  form: Form;
  /** Its name without `_count`, `_sum` or `_bucket`. */
  family: string;
  /** Seconds, bytes or cores in one of its values, or of its buckets' bounds. */
  factor: number;
  isDivisor: boolean;
  sampling: Sampling;
}

export const APPLICATION: Exporter = EXPORTERS.find(({ name }) => name === 'application')!;
export const CADVISOR: Exporter = EXPORTERS.find(({ name }) => name === 'cadvisor')!;

/** Metrics that are named for their kind, such as `cpu` or `errors_total`. */
export const PLAIN: Exporter = {
  ...APPLICATION,
  name: 'plain',
  preset: 'application',
  signals: [],
};
const PLAIN_REQUESTS: Signal = { kind: 'requests', names: [], failed: ANY_FAILED };

interface Candidate extends Pick<Reading, 'exporter' | 'signal' | 'factor' | 'isDivisor'> {
  name: string;
  /** Its place among the signal's spellings. */
  rank: number;
}

function candidatesOf(name: string): Candidate[] {
  const parsed = parseMetricName(name);
  const picked = EXPORTERS.flatMap((exporter) =>
    exporter.signals
      .filter((signal) => signal.variant && signal.names.includes(name))
      .map((signal) => ({ exporter, signal, rank: 0, listed: undefined, isDivisor: false })),
  );
  const found = [...spellingsOf(parsed), ...picked].map(
    ({ exporter, signal, rank, listed, isDivisor = false }) => {
      const usual = signal.kind === 'requests' ? listed?.unit : undefined;
      const factor = (parsed.unit ?? usual)?.factor ?? 1;
      return { name, exporter, signal, rank, factor, isDivisor };
    },
  );
  if (!isKnownKind(parsed.base) || (parsed.suffix && parsed.suffix !== 'total')) return found;
  const kind = kindOf(parsed.base);
  const signal = kind === 'workload' && parsed.suffix ? PLAIN_REQUESTS : { kind, names: [] };
  const factor = parsed.unit?.factor ?? 1;
  return [...found, { name, exporter: PLAIN, signal, rank: 0, factor, isDivisor: false }];
}

async function formOf(
  survey: Survey,
  metric: Metric,
  { signal }: Candidate,
): Promise<Form | undefined> {
  const { suffix, base } = parseMetricName(metric.name);
  if (signal.kind !== 'requests') return suffix === 'total' ? 'counter' : 'gauge';
  // A total of seconds is no count of requests.
  if (suffix === 'total') return /(duration|latency)$/.test(base) ? undefined : 'counter';
  if (suffix) return suffix === 'created' ? undefined : suffix;
  if (metric.labels.has('quantile')) return 'quantile';
  return (await survey.isNativeHistogram(metric)) ? 'native' : undefined;
}

/** The readings of these exporters, in their order and then in that of each one's spellings. */
export async function findReadings(survey: Survey, exporters: Exporter[]): Promise<Reading[]> {
  const found: (Reading & Candidate)[] = [];
  for (const name of survey.names.filter((each) => !MONITORING.test(each))) {
    const candidates = candidatesOf(name);
    if (!candidates.some(({ exporter }) => exporters.includes(exporter))) continue;
    const own: (Metric & Candidate & { form: Form })[] = [];
    for (const candidate of candidates) {
      const { exporter, signal } = candidate;
      if (own.some((each) => each.signal === signal && each.exporter === exporter)) continue;
      if (exporter === PLAIN && own.length > 0) continue;
      const metric = await survey.metric(name, exporter);
      const form = metric && (await formOf(survey, metric, candidate));
      if (form) own.push({ ...candidate, ...metric, form });
    }
    // A name that could be anyone's, such as `duration`, is that of the exporter whose label it has.
    const isSigned = own.some(({ exporter }) => exporter.sign);
    for (const each of own) {
      if (!exporters.includes(each.exporter) || (isSigned && each.exporter === APPLICATION))
        continue;
      // A histogram's other parts are scraped with its count.
      const isPart = each.form === 'sum' || each.form === 'bucket';
      const family = name.replace(/_(count|sum|bucket)$/, '');
      const hasCount = isPart && survey.names.includes(`${family}_count`);
      const sampling = hasCount ? { measured: [], counted: [] } : await survey.sampling(each);
      found.push({ ...each, family, sampling });
    }
  }
  for (const part of found)
    part.sampling =
      found.find(
        ({ name, exporter }) => name === `${part.family}_count` && exporter === part.exporter,
      )?.sampling ?? part.sampling;
  return sort(
    found,
    ({ exporter }) => exporters.indexOf(exporter),
    ({ rank }) => rank,
  );
}
