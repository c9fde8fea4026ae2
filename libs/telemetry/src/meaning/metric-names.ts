// Takes a metric's name apart, and finds it in the table of exporters.
import { group } from 'd3-array';
import { hyphenate } from '../kinds.ts';
import { EXPORTERS, type Exporter, type Signal } from './exporters.ts';
import { unitInName, type Unit } from './units.ts';

/** `HTTP_Request_Duration_ms_bucket` is taken apart as the comments show. */
export interface MetricName {
  /** http-request-duration-ms-bucket */
  whole: string;
  /** http-request-duration-ms */
  stem: string;
  /** http-request-duration */
  base: string;
  unit: Unit | undefined;
  suffix: 'total' | 'bucket' | 'count' | 'sum' | 'created' | undefined;
}

export const spell = (metric: string): string => hyphenate(metric.trim().toLowerCase());

export function parseMetricName(metric: string): MetricName {
  const whole = spell(metric);
  const [, stem = whole, suffix] = /^(.+)-(total|bucket|count|sum|created)$/.exec(whole) ?? [];
  const [, rest, word = ''] = /^(.+?)(?:-[([]?|[([])([a-zµμ]+)[)\]]?$/.exec(stem) ?? [];
  const unit = unitInName(word);
  return { whole, stem, base: unit ? rest! : stem, unit, suffix: suffix as MetricName['suffix'] };
}

/** One of a signal's names. */
export interface Spelling {
  exporter: Exporter;
  signal: Signal;
  /** Its place among the signal's names. */
  rank: number;
  /** The name in the table, whose unit holds for a source that gives none. */
  listed?: MetricName;
  isDivisor?: boolean;
}

/** Prometheus adds `_ratio` to the name of a gauge with no unit. */
const keyOf = ({ base }: MetricName): string => base.replace(/-ratio$/, '');

const SIGNALS = EXPORTERS.flatMap((exporter) =>
  exporter.signals.map((signal) => ({ exporter, signal })),
);

const LISTED = group(
  SIGNALS.flatMap(({ exporter, signal }): Spelling[] => [
    ...signal.names.map((name, rank) => ({
      exporter,
      signal,
      rank,
      listed: parseMetricName(signal.variant ? `${name}_${signal.variant[1]}` : name),
    })),
    ...(signal.divisor
      ? [{ exporter, signal, rank: 0, listed: parseMetricName(signal.divisor), isDivisor: true }]
      : []),
  ]),
  ({ listed }) => keyOf(listed!),
);

/** What a name may stand for, best first. The series' labels decide between them. */
export function spellingsOf(name: MetricName): Spelling[] {
  const isWhole = name.suffix === undefined || name.suffix === 'total';
  const listed = (LISTED.get(keyOf(name)) ?? []).filter(
    ({ signal }) => isWhole || signal.kind === 'requests',
  );
  const alike = SIGNALS.filter(({ signal }) => signal.pattern?.test(name.base));
  return [...listed, ...alike.map((found) => ({ ...found, rank: found.signal.names.length }))];
}
