// One service's memory, and how a row's values enter it.
import type { Modality, Pooled } from '@forewarn/contracts';
import type { Channel, Row } from '@forewarn/telemetry';
import { initialCadence, isNewSample, type Cadence } from './cadence.ts';
import { isRatio, type Role } from './pools.ts';
import type { ServiceColumns, Source } from './row-reader.ts';
import { emptySeries, type SeriesMemory } from './series.ts';
import { forgetDrift, forgetUsual } from './usual.ts';

export interface ServiceMemory {
  series: SeriesMemory[];
  cadences: Partial<Record<Modality, Cadence>>;
  /** The newest limit of each kind that has one. */
  limits: Map<string, number>;
  firstSeconds: number;
  /** When it last sent a sample of its metrics or, if it has none, of anything. */
  heardSeconds: number;
  /** Its latest releases, oldest first. */
  releases: number[];
}

export const emptyService = (timeSeconds: number): ServiceMemory => ({
  series: [],
  cadences: {},
  limits: new Map(),
  firstSeconds: timeSeconds,
  heardSeconds: timeSeconds,
  releases: [],
});

/** The fix of a bad release should not hide that release. */
const KEPT_RELEASES = 4;
const ERRORS: Channel = { modality: 'metrics', kind: 'error' };

/** Called with each series that has a new sample, after its `value` and `divisor` are set. */
export type OnSample = (series: SeriesMemory, cadenceSeconds: number, requests: number) => void;

const hasValue = ({ columns, error, errorRatio }: Source, values: Row['values']): boolean =>
  columns.some(({ at }) => Number.isFinite(values[at])) ||
  // Exports fill an absent count of errors with zeros, so a zero shows nothing.
  Boolean(values[error] || values[errorRatio]);

export const reports = ({ sources, release }: ServiceColumns, { values }: Row): boolean =>
  sources.some((source) => hasValue(source, values)) || values[release]! > 0;

/** `hint` is where it probably is, since rows seldom change their order. */
function seriesOf(
  service: ServiceMemory,
  channel: Channel,
  role: Role,
  hint: number,
): SeriesMemory {
  const { series } = service;
  const isIt = (each?: SeriesMemory): boolean =>
    each?.channel.kind === channel.kind && each.channel.modality === channel.modality;
  const known = isIt(series[hint]) ? series[hint] : series.find(isIt);
  if (known) return known;
  // In a fixed order, so that ties fall the same way however the rows were laid out.
  const keyOf = ({ modality, kind }: Channel): string => `${modality}/${kind}`;
  const made = emptySeries(channel, role);
  series.splice(series.findLastIndex((each) => keyOf(each.channel) < keyOf(channel)) + 1, 0, made);
  return made;
}

export function takeRow(
  service: ServiceMemory,
  { sources, limits, release }: ServiceColumns,
  { timeSeconds, values }: Row,
  stepSeconds: number,
  rule: Pooled,
  onSample: OnSample,
): void {
  for (const { at, kind } of limits) if (values[at]! > 0) service.limits.set(kind, values[at]!);
  if (values[release]! > 0) {
    service.releases = [...service.releases, timeSeconds].slice(-KEPT_RELEASES);
    // A new process has leaked nothing yet.
    for (const series of service.series) if (series.role === 'memory') forgetDrift(series);
  }

  for (const source of sources) {
    if (!hasValue(source, values)) continue;
    const { modality } = source;
    const requests = Number.isFinite(values[source.traffic]) ? values[source.traffic]! : NaN;
    const taken: SeriesMemory[] = [];
    let hasChanged = false;
    const take = (series: SeriesMemory, value: number, isCount: boolean): void => {
      series.idle = 0;
      series.heardSeconds = timeSeconds;
      // With no requests, no errors say nothing of how many would fail.
      if (series.role === 'errors' && requests === 0 && value === 0 && series.isKnown) {
        series.news.strength = series.news.size = series.news.short = series.news.long = 0;
        return;
      }
      hasChanged ||= value !== series.value;
      series.value = value;
      series.divisor = isCount ? Math.max(value, requests || rule.floor.assumedRequests) : 1;
      taken.push(series);
    };
    for (const column of source.columns) {
      const { at, channel, role } = column;
      const value = values[at]!;
      // Exporters write a latency of zero where there was no request.
      if (!Number.isFinite(value) || (role === 'latency' && value <= 0)) continue;
      const series = seriesOf(service, channel, role, column.place);
      if (service.series[column.place] !== series) column.place = service.series.indexOf(series);
      take(series, value, role === 'errors' && !isRatio(channel));
    }
    // Exporters create an error series at the first error, so it has been zero until then.
    if (modality === 'metrics') {
      const [ratio, count] = [values[source.errorRatio], values[source.error]];
      const series = seriesOf(service, ERRORS, 'errors', 0);
      const value = ratio || count || 0;
      // A ratio that stops beside the latency is one of no requests, and not a recovery.
      const isIdle =
        series.isRatio && Number.isNaN(ratio) && !taken.some(({ role }) => role === 'latency');
      if (!isIdle) take(series, Number.isFinite(value) ? value : 0, !ratio);
      if (value) series.isRatio = Boolean(ratio);
    }
    if (modality === 'metrics' || !service.cadences.metrics) service.heardSeconds = timeSeconds;
    const cadence = (service.cadences[modality] ??= initialCadence(timeSeconds, stepSeconds));
    const [before, isFirstChange] = [cadence.seconds, Number.isNaN(cadence.gapSeconds)];
    if (!isNewSample(cadence, timeSeconds, hasChanged, stepSeconds, rule.cadence)) continue;
    for (const series of taken) {
      // All that it has learned so far was repeats of one sample.
      if (isFirstChange && cadence.seconds > before) forgetUsual(series);
      onSample(series, cadence.seconds, requests);
    }
  }
}
