// What a raw series is, from its declared type, its name and dataset.yaml, and never from its
// values: a leak grows just like a counter, and later rows must not change earlier ones.
import { hyphenate, isKnownKind, kindOf } from '../kinds.ts';
import { lookUp, type Mapping } from '../mapping.ts';
import type { Labels, MetricSource } from '../records.ts';
import { fieldKey } from '../service-names.ts';

const SERVED_LATENCY =
  /^(((http|rpc|grpc)-)?(server-)?(requests?-)?(latency|duration)|(istio-request|traces-span-metrics)-duration)$/;
const TIME_UNIT = /-(seconds|milliseconds|ms)$/;
/** These describe a pod, and do not add up across pods. */
const INTENSIVE = /latency|duration|ratio|percent|utili[sz]ation|%|^p\d\d$|^up$|^node/;
const STATUS_LABEL = /^(code|status|(http)?(response)?(status)?code|httpstatus)$/;

export interface Meaning {
  /** The name that the user's metric goes by. Series of one service and name are rolled up. */
  name: string;
  /** The kind it is, unless another metric of the service has that already. */
  kind: string;
  isCounter: boolean;
  rollUp: 'sum' | 'mean' | 'histogram';
  /** For a histogram's bucket, its upper bound. */
  bound: number;
  /** Whether its labels say that it counts failed requests. */
  failed: boolean;
}

const hasFailedStatus = (labels: Labels): boolean =>
  Object.entries(labels).some(
    ([name, value]) => /^5(\d\d|xx)$|error$/i.test(value) && STATUS_LABEL.test(fieldKey(name)),
  );

/** Labels that give a series the same meaning as `labels` do, and say nothing else. */
export function tellingLabels(labels: Labels): Labels {
  const { le, quantile } = labels;
  return {
    ...(le && { le }),
    ...(quantile && { quantile }),
    ...(hasFailedStatus(labels) && { status: 'error' }),
  };
}

/** Istio reports each request from both proxies, and cAdvisor reports a pod's sandbox as a container. */
export const isDoubleReport = ({ labels }: MetricSource): boolean =>
  labels.reporter === 'source' || labels.container?.toLowerCase() === 'pod';

export function meaningReader(
  sources: MetricSource[],
  mapping: Mapping,
): (source: MetricSource) => Meaning {
  const spell = (metric: string): string => hyphenate(metric.trim().toLowerCase());
  const names = new Set(sources.map(({ metric }) => spell(metric)));
  const [counters, gauges] = [mapping.counters, mapping.gauges].map((l) => new Set(l.map(spell)));
  const renamed = Object.fromEntries(
    Object.entries(mapping.metrics).map(([from, to]) => [spell(from), spell(to)]),
  );
  const has = (stem: string, suffix: string): boolean => names.has(`${stem}-${suffix}`);

  return ({ metric, labels, type }) => {
    const spelled = spell(metric);
    const [, stem = spelled, suffix] = /^(.+)-(total|bucket|count|sum)$/.exec(spelled) ?? [];
    const bound = Number(labels.le?.replace(/^\+?inf$/i, 'Infinity') || NaN);
    const isBucket = !Number.isNaN(bound);
    // `error_count` and `thread_count` are gauges; beside a sum or buckets, a count is a histogram's.
    const isTally = has(stem, 'bucket') || (has(stem, 'sum') && has(stem, 'count'));
    const looksCounted = suffix === 'total' || (suffix !== undefined && isTally);
    const isCounter =
      !gauges!.has(spelled) &&
      (counters!.has(spelled) || (type ? type === 'counter' : looksCounted));
    const family = lookUp(renamed, stem) ?? stem.replace(TIME_UNIT, '');
    const base = SERVED_LATENCY.test(family) ? 'latency' : family;
    const common = { isCounter, bound, failed: hasFailedStatus(labels) };

    if (isBucket) {
      const scale = /-(milliseconds|ms)$/.test(stem) ? 1e-3 : 1;
      return { ...common, name: stem, kind: base, rollUp: 'histogram', bound: bound * scale };
    }
    if (labels.quantile) {
      const percent = Number((100 * Number(labels.quantile)).toFixed(2));
      return { ...common, name: `${stem}-${percent}`, kind: `${base}-${percent}`, rollUp: 'mean' };
    }
    const isTotal = suffix === 'total' && (isCounter || isKnownKind(stem));
    const plain = lookUp(renamed, spelled) ?? (isTotal ? (lookUp(renamed, stem) ?? stem) : spelled);
    const kind = suffix === 'count' && isTally && base === 'latency' ? 'workload' : kindOf(plain);
    const adds = isCounter || type === 'rate' || !INTENSIVE.test(kind);
    return { ...common, name: spelled, kind, rollUp: adds ? 'sum' : 'mean' };
  };
}
