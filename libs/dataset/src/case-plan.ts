// Which stretches of time become cases. Files, imports and monitors' recordings are all cut by these
// rules. Times are Unix seconds.
import { InputError } from '@forewarn/contracts';
import { max, pairs, range } from 'd3-array';
import type { IncidentLabel } from './case.ts';

/** Backlogs and retries outlast a recovery by about as long as the incident took, within these. */
const SETTLING_SECONDS = { least: 60, most: 1800 };
/** Healthy time that holds a baseline and a window. */
const SHORTEST_HEALTHY = { seconds: 600, rows: 20 };
/** Where only the failure is known, the fault may have begun this long before it. */
const UNKNOWN_START_SECONDS = 1200;
/** Long enough that warming up again costs little of each case. */
const HEALTHY_CASE = { seconds: 4 * 3600, rows: 288 };
/** Added to a time, so that a period that ends there holds it. */
const INSTANT_SECONDS = 1e-3;

/** It holds `fromSeconds`, and ends just before `toSeconds`. */
export interface Period {
  fromSeconds: number;
  toSeconds: number;
}

export const periodThrough = (fromSeconds: number, lastSeconds: number): Period => ({
  fromSeconds,
  toSeconds: lastSeconds + INSTANT_SECONDS,
});

/** The time of an incident, from its first sign to its recovery. */
export interface IncidentSpan extends Period {
  isStartKnown: boolean;
  /** The most time before it that belongs to its case. */
  leadInSeconds: number;
  /** When the system is healthy again, in place of the rule for settling. */
  settledSeconds?: number;
}

export const firstTime = (label: IncidentLabel): number =>
  (label.startSeconds ?? label.failureSeconds)!;
export const lastTime = (label: IncidentLabel): number =>
  label.endSeconds ?? label.failureSeconds ?? label.startSeconds!;

const shortestHealthySeconds = (stepSeconds: number): number =>
  Math.max(SHORTEST_HEALTHY.seconds, SHORTEST_HEALTHY.rows * stepSeconds);

/** The time that a case should have before its incident. */
export const neededLeadInSeconds = (isStartKnown: boolean, stepSeconds: number): number =>
  shortestHealthySeconds(stepSeconds) + (isStartKnown ? 0 : UNKNOWN_START_SECONDS);

export type LabelledSpan = IncidentSpan & { label: IncidentLabel };

/** In order. An incident with no `end` lasts halfway to the next, or for ever. */
export function spansOf(labels: IncidentLabel[], leadInSeconds: number): LabelledSpan[] {
  const ordered = labels.toSorted((a, b) => firstTime(a) - firstTime(b));
  return ordered.map((label, i) => {
    const next = ordered[i + 1];
    if (next && firstTime(next) <= lastTime(label))
      throw new InputError(
        `${next.origin} overlaps ${label.origin}. Merge them into one incident.`,
      );
    const endSeconds =
      label.endSeconds ?? (next ? (lastTime(label) + firstTime(next)) / 2 : Infinity);
    const isStartKnown = label.startSeconds !== null;
    return { ...periodThrough(firstTime(label), endSeconds), isStartKnown, leadInSeconds, label };
  });
}

/** Beyond its least, settling gives way to the lead-in that the next incident needs. */
function settledAt(span: IncidentSpan, spans: IncidentSpan[], stepSeconds: number): number {
  const { fromSeconds, toSeconds, settledSeconds } = span;
  if (settledSeconds !== undefined) return Math.max(settledSeconds, toSeconds);
  const { least, most } = SETTLING_SECONDS;
  const next = spans.find((other) => other.fromSeconds >= toSeconds);
  const roomSeconds = next
    ? next.fromSeconds - neededLeadInSeconds(next.isStartKnown, stepSeconds) - toSeconds
    : Infinity;
  const settlingSeconds = Math.max(least, Math.min(most, toSeconds - fromSeconds, roomSeconds));
  return Math.round(toSeconds + settlingSeconds);
}

const without = (periods: Period[], hole: Period): Period[] =>
  periods
    .flatMap(({ fromSeconds, toSeconds }) => [
      { fromSeconds, toSeconds: Math.min(toSeconds, hole.fromSeconds) },
      { fromSeconds: Math.max(fromSeconds, hole.toSeconds), toSeconds },
    ])
    .filter(({ fromSeconds, toSeconds }) => fromSeconds < toSeconds);

/**
 * In one piece, days of health would all train the model, or all set its thresholds, or all test it.
 * The cuts are at multiples of a case's length, so that a case keeps its name, and so its role, as a
 * recording grows. None is within half a length of an end.
 */
function cutHealthy({ fromSeconds, toSeconds }: Period, stepSeconds: number): Period[] {
  const seconds = Math.max(HEALTHY_CASE.seconds, HEALTHY_CASE.rows * Math.round(stepSeconds));
  const cuts = range(Math.ceil(fromSeconds / seconds + 0.5), Math.floor(toSeconds / seconds + 0.5));
  const bounds = [fromSeconds, ...cuts.map((multiple) => multiple * seconds), toSeconds];
  return pairs(bounds, (from, to) => ({ fromSeconds: from, toSeconds: to }));
}

export interface CasePlan<Span> {
  /** For each incident, in order, the time of its case. That has no lead-in if the one before had not settled. */
  incidents: (Period & { span: Span })[];
  healthy: Period[];
}

/** Healthy cases are taken from `periods`, which are in order and each unbroken. */
export function planCases<Span extends IncidentSpan>(
  periods: Period[],
  given: Span[],
  stepSeconds: number,
): CasePlan<Span> {
  const spans = given.toSorted((a, b) => a.fromSeconds - b.fromSeconds);
  const settled = spans.map((span) => settledAt(span, spans, stepSeconds));
  const incidents = spans.map((span) => {
    const clearSeconds = max(settled.filter((_, i) => spans[i]!.toSeconds <= span.fromSeconds));
    const fromSeconds = Math.max(span.fromSeconds - span.leadInSeconds, clearSeconds ?? -Infinity);
    return { span, fromSeconds, toSeconds: span.toSeconds };
  });
  const holes = incidents.map(({ span, fromSeconds }, i) => ({
    fromSeconds: Math.min(fromSeconds, span.fromSeconds),
    toSeconds: settled[i]!,
  }));
  const healthy = periods.flatMap((period) => {
    const lengthOf = ({ fromSeconds, toSeconds }: Period): number => toSeconds - fromSeconds;
    // A period that no incident touches is a case, however short.
    const leastSeconds = Math.min(lengthOf(period), shortestHealthySeconds(stepSeconds));
    return holes.reduce(without, [period]).filter((left) => lengthOf(left) >= leastSeconds);
  });
  return { incidents, healthy: healthy.flatMap((period) => cutHealthy(period, stepSeconds)) };
}
