// The rows to fetch for each case of an import. Times are Unix seconds.
import { InputError } from '@forewarn/contracts';
import {
  lastTime,
  periodThrough,
  planCases,
  spansOf,
  type IncidentLabel,
  type IncidentSpan,
  type Period,
} from '@forewarn/dataset';
import { formatTime } from '@forewarn/telemetry';
import type { Grid } from './client.ts';
import { gridOver } from './history.ts';

const MINUTE = 60;

/** With no recorded end, an incident's case goes on this long after its failure, or else its start. */
const AFTER_FAILURE_SECONDS = 10 * MINUTE;
const AFTER_START_SECONDS = 30 * MINUTE;

export interface Spacing {
  stepSeconds: number;
  /** Imported with each incident, before its first recorded time. */
  leadInSeconds: number;
  /** How long after its last recorded time an incident with no end is taken to be over. */
  aftermathSeconds: number;
}

export interface PlannedCase {
  name: string;
  grid: Grid;
}

export interface PlannedIncident extends PlannedCase {
  label: IncidentLabel;
}

/** Without colons, which Windows refuses in a folder's name. */
const stamp = (seconds: number): string => formatTime(Math.floor(seconds)).replaceAll(':', '');

/** Prometheus has no last row at which an incident with no end would stop, so it is given one. */
function boundedSpans(
  labels: IncidentLabel[],
  spacing: Spacing,
): (IncidentSpan & { label: IncidentLabel })[] {
  return spansOf(labels, spacing.leadInSeconds).map((span) => {
    const { label } = span;
    if (label.endSeconds !== null) return span;
    const afterSeconds =
      label.failureSeconds === null ? AFTER_START_SECONDS : AFTER_FAILURE_SECONDS;
    const { toSeconds } = periodThrough(span.fromSeconds, lastTime(label) + afterSeconds);
    return {
      ...span,
      toSeconds: Math.min(span.toSeconds, toSeconds),
      settledSeconds: lastTime(label) + spacing.aftermathSeconds,
    };
  });
}

/** A case for each incident, in order. */
export function planIncidents(
  labels: IncidentLabel[],
  spacing: Spacing,
  nowSeconds: number,
): PlannedIncident[] {
  const { stepSeconds } = spacing;
  const future = labels.find((label) => lastTime(label) > nowSeconds);
  if (future)
    throw new InputError(
      `${future.origin}: ${formatTime(lastTime(future))} is in the future. ` +
        'Check the time zone: a time without one is read as UTC.',
    );
  const { incidents } = planCases([], boundedSpans(labels, spacing), stepSeconds);
  return incidents.map(({ span, fromSeconds, toSeconds }) => ({
    name: `incident-${stamp(span.fromSeconds)}`,
    grid: gridOver({ fromSeconds, toSeconds: Math.min(toSeconds, nowSeconds) }, stepSeconds),
    label: span.label,
  }));
}

export interface HealthyPeriod extends Period {
  /** About the most to take. */
  totalSeconds: number;
  /** Times in it that are neither healthy nor incidents. */
  unhealthy?: Period[];
}

/** Stretches of the period that touch no incident's lead-in or aftermath, spread evenly over it. */
export function planHealthy(
  labels: IncidentLabel[],
  spacing: Spacing,
  period: HealthyPeriod,
): PlannedCase[] {
  const { stepSeconds } = spacing;
  const periods = period.fromSeconds < period.toSeconds ? [period] : [];
  const avoided = (period.unhealthy ?? []).map((each) => ({
    ...periodThrough(each.fromSeconds, each.toSeconds),
    isStartKnown: false,
    leadInSeconds: AFTER_START_SECONDS,
  }));
  const spans = [...boundedSpans(labels, spacing), ...avoided];
  const { healthy } = planCases(periods, spans, stepSeconds);
  const grids = healthy.map((each) => gridOver(each, stepSeconds));
  const availableSeconds = grids.reduce((sum, grid) => sum + grid.length * stepSeconds, 0);
  const count = Math.ceil(grids.length * Math.min(1, period.totalSeconds / availableSeconds || 0));
  // Golden-ratio steps spread evenly, and never fall into step with the time of day.
  return grids
    .map((grid, i) => ({ grid, rank: (i * 0.618033988749895) % 1 }))
    .toSorted((a, b) => a.rank - b.rank)
    .slice(0, count)
    .map(({ grid }) => ({ name: `healthy-${stamp(grid.startSeconds)}`, grid }))
    .toSorted((a, b) => a.grid.startSeconds - b.grid.startSeconds);
}
