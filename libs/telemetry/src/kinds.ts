/**
 * The plain spellings of each kind of metric, and Nezha's. Exporters' names are in their own table,
 * meaning/exporters.ts. Other kinds keep their own name.
 */
const ALIASES: Record<string, string[]> = {
  cpu: ['cpu-usage', 'cpuusage(m)'],
  mem: ['memory', 'mem-usage', 'memory-usage', 'memoryusage(mi)'],
  workload: ['load', 'requests', 'request-rate', 'rps', 'qps', 'throughput', 'podworkload(ops)'],
  error: ['errors', 'error-count', '5xx'],
  'error-ratio': [],
  ...Object.fromEntries(
    [50, 90, 95, 99].map((p) => [
      `latency-${p}`,
      [
        ...(p === 90 ? ['latency'] : []),
        `latency-p${p}`,
        `p${p}`,
        `p${p}-latency`,
        `latencyp${p}(s)`,
        `podserverlatencyp${p}(s)`,
      ],
    ]),
  ),
  'latency-mean': ['latency-avg'],
  diskio: ['disk-io'],
  socket: ['sockets'],
};

const KIND_BY_SPELLING = new Map(
  Object.entries(ALIASES).flatMap(([kind, aliases]) => [kind, ...aliases].map((a) => [a, kind])),
);

export const hyphenate = (name: string): string => name.replace(/[\s_.]+/g, '-');
/** The limit of a known kind is known too. */
export const isKnownKind = (name: string): boolean =>
  KIND_BY_SPELLING.has(hyphenate(name).replace(/-limit$/, ''));
export const kindOf = (name: string): string =>
  KIND_BY_SPELLING.get(hyphenate(name)) ?? hyphenate(name);

/** Best first for judging whether users are hurt. */
export const LATENCY_KINDS = [
  'latency-95',
  'latency-90',
  'latency-99',
  'latency-50',
  'latency-mean',
];

/** Exporters create these series at the first error, so their absence under traffic means zero. */
export const SPARSE_KINDS = new Set(['error', 'error-ratio']);

/** What a service's logs become, each in lines per second. */
export const LOG_KINDS = {
  lines: 'log-lines',
  warnings: 'log-warnings',
  errors: 'log-errors',
  rare: 'log-rare',
} as const;

/** What its spans become: two counts per second, then three times in seconds. */
export const SPAN_KINDS = {
  spans: 'spans',
  errors: 'span-errors',
  median: 'duration-50',
  slow: 'duration-90',
  selfTime: 'self-time',
} as const;

/** Above 0 in the row in which a service was released, and missing in all others. */
export const RELEASE_KIND = 'release';

export const isRelease = ({ kind }: { kind: string }): boolean => kind === RELEASE_KIND;

/** The kind that a series gives the limit of: `mem` for `mem-limit`. Undefined for any other. */
export function limitedKind(kind: string): string | undefined {
  const limited = /^(.+)-limit$/.exec(kind)?.[1];
  return limited && kindOf(limited);
}
