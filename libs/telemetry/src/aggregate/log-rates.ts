// Log lines that were counted elsewhere, as by a Loki metric query, become the series that the lines would.
import { InputError } from '@forewarn/contracts';
import { groups, pairs, sum } from 'd3-array';
import { hyphenate, LOG_KINDS } from '../kinds.ts';
import { lookUp, type Mapping } from '../mapping.ts';
import type { Level, MetricSource, RawSeries, Receivers } from '../records.ts';
import { withPlace } from '../places/place.ts';
import { fieldKey } from '../service-names.ts';
import { formatTime } from '../times.ts';
import { Cells, type Binned } from './bins.ts';
import { levelOf } from './log-message.ts';
import type { EventSource } from './merge.ts';
import { metricStore } from './metric-store.ts';

const KINDS = Object.values(LOG_KINDS);
const NAMES: [kind: string, name: RegExp][] = [
  [LOG_KINDS.lines, /^(logs?-)?(logs|lines|all|counts?|rates?)$/],
  [LOG_KINDS.warnings, /^(logs?-)?warn(ings?)?$/],
  [LOG_KINDS.errors, /^(logs?-)?errors?$/],
  [LOG_KINDS.rare, /^(logs?-)?rare$/],
];
const KIND_OF_LEVEL: Partial<Record<Level, string>> = {
  warning: LOG_KINDS.warnings,
  error: LOG_KINDS.errors,
};
const SHORT_GAP_SHARE = 0.1;
/** A sample that comes within this many steps of the last is late, and none was left out between them. */
const LATE_STEPS = 1.5;
const LEVEL_LABELS = ['level', 'severity', 'severitytext', 'loglevel', 'lvl', 'detectedlevel'];

/** The series with its kind as its metric. */
function asLogRate(source: MetricSource, mapping: Mapping, subject: string): MetricSource {
  const name = hyphenate(
    (lookUp(mapping.metrics, source.metric.toLowerCase()) ?? source.metric).toLowerCase(),
  );
  const [metric] = NAMES.find(([, pattern]) => pattern.test(name)) ?? [];
  if (!metric)
    throw new InputError(
      `${subject} has log counts named "${source.metric}", which does not say what lines they count. ` +
        `Name the column or the file one of ${KINDS.join(', ')}, or rename it under metrics in dataset.yaml.`,
    );
  // A column `carts_log_errors` may have been split after `log`.
  return { service: source.service.replace(/_logs?$/, ''), metric, labels: source.labels };
}

/** Undefined for a series that is not of one level. */
function levelIn({ labels }: RawSeries, mapping: Mapping): Level | undefined {
  const stated = mapping.columns.logs.level;
  const keys = Object.keys(labels);
  const key = (stated ? [fieldKey(stated)] : LEVEL_LABELS)
    .map((wanted) => keys.find((own) => fieldKey(own) === wanted))
    .find(Boolean);
  return key ? (levelOf(labels[key]!) ?? 'info') : undefined;
}

/** The series that add up to each kind. A count of that kind itself stands for its parts by level. */
function partsByKind(rates: RawSeries[], mapping: Mapping): [string, RawSeries[]][] {
  const levels = new Map(rates.map((series) => [series, levelIn(series, mapping)]));
  const byLevel = rates.filter((s) => s.metric === LOG_KINDS.lines && levels.get(s));
  // Errors and warnings alone are not all the lines.
  const all = byLevel.some((series) => levels.get(series) === 'info') ? byLevel : [];
  const split = new Set(byLevel);
  return KINDS.flatMap((kind) => {
    const whole = rates.filter((series) => series.metric === kind && !split.has(series));
    const parts =
      kind === LOG_KINDS.lines
        ? all
        : byLevel.filter((s) => KIND_OF_LEVEL[levels.get(s)!] === kind);
    const counted = new Set(whole.map(({ service }) => service));
    const own = [...whole, ...parts.filter(({ service }) => !counted.has(service))];
    // Where every level is counted, one that is absent had no line.
    const isKnown = own.length > 0 || (all.length > 0 && kind !== LOG_KINDS.rare);
    return isKnown ? [[kind, own]] : [];
  });
}

/** Loki leaves out the steps that have no line, so the step is among the shortest gaps, and not the usual one. */
function stepOfRates(rates: RawSeries[], subject: string): number {
  const gaps = rates.flatMap((series) => pairs(series.times, (a, b) => b - a));
  const stepSeconds = Float64Array.from(gaps).sort()[Math.floor(SHORT_GAP_SHARE * gaps.length)];
  if (stepSeconds) return stepSeconds;
  throw new InputError(
    `${subject} has log counts for one time only. Export a range, as Loki's query_range does.`,
  );
}

/** Each sample is in lines per second, over the step that ends at its time. It holds until the next is due. */
function binRates(
  rates: RawSeries[],
  { stepSeconds, binSeconds }: { stepSeconds: number; binSeconds: number },
  mapping: Mapping,
  subject: string,
): Binned {
  const kinds = partsByKind(rates, mapping);
  const cells = new Cells(binSeconds, () => kinds.map(() => 0));
  function add({ service, times, values }: RawSeries, i: number, k: number): void {
    const [timeSeconds, perSecond, nextSeconds] = [times[i]!, values[i]!, times[i + 1] ?? Infinity];
    const isFollowed = nextSeconds - timeSeconds < LATE_STEPS * stepSeconds;
    const untilSeconds = isFollowed ? nextSeconds : timeSeconds + stepSeconds;
    const endSeconds = cells.binOf(timeSeconds) * binSeconds;
    if (stepSeconds >= binSeconds)
      for (let at = endSeconds; at < untilSeconds; at += binSeconds)
        cells.at(service, at)[k]! += perSecond;
    else {
      const stepsUntil = (seconds: number): number =>
        Math.floor((seconds - timeSeconds) / stepSeconds);
      const samples = stepsUntil(endSeconds) - stepsUntil(endSeconds - binSeconds);
      cells.at(service, timeSeconds)[k]! += perSecond / samples;
    }
  }
  kinds.forEach(([kind, parts], k) => {
    for (const series of parts)
      series.values.forEach((value, i) => {
        if (value < 0)
          throw new InputError(
            `${subject}: ${kind} of "${series.service}" is ${value} at ${formatTime(series.times[i]!)}, and no count of lines is negative.`,
          );
        if (!Number.isNaN(value)) add(series, i, k);
      });
  });
  for (const [service, own] of groups(rates, (series) => series.service))
    cells.tally(service).records = sum(own, ({ times }) => times.length);
  return {
    modality: 'logs',
    kinds: kinds.map(([kind]) => [kind, 0]),
    values: cells.summarise((values) => values),
    tallies: cells.tallies,
  };
}

export interface LogRates {
  stepSeconds: number;
  /** `stretches` run from the first sample of each file to its last. */
  binned(
    binSeconds: number,
    nameOf: (name: string) => string | undefined,
    stretches: EventSource['stretches'],
  ): EventSource;
}

/** Gathers the series of a case's files of log counts. A sample that two files hold counts once. */
export function logRateStore(
  mapping: Mapping,
  subject: string,
  note: (text: string) => void,
): Required<Pick<Receivers, 'series'>> & { finish(wide: RawSeries[]): LogRates | undefined } {
  const store = metricStore(subject, note);
  const series: Receivers['series'] = (source) => store.series(asLogRate(source, mapping, subject));
  return {
    series,
    finish(wide) {
      for (const column of wide) {
        const add = series(column);
        column.times.forEach((timeSeconds, i) => add(timeSeconds, column.values[i]!));
      }
      const rates = store.finish();
      if (rates.length === 0) return undefined;
      const stepSeconds = stepOfRates(rates, subject);
      note(
        `log counts are read as lines per second, as Loki's rate() gives, every ${stepSeconds} s`,
      );
      return {
        stepSeconds,
        binned(binSeconds, nameOf, stretches) {
          const named = rates.flatMap((each) => {
            const service = nameOf(withPlace(each.service, each.labels));
            return service ? { ...each, service } : [];
          });
          const binned = binRates(named, { stepSeconds, binSeconds }, mapping, subject);
          if (!binned.kinds.some(([kind]) => kind === LOG_KINDS.lines))
            note(
              'no log count is of all lines, so those before the first sample and after the last are missing, not zero',
            );
          // Unlike lines, counts end when their last sample is no longer current.
          return { ...binned, stretches, lullSeconds: stepSeconds - 1 };
        },
      };
    },
  };
}
