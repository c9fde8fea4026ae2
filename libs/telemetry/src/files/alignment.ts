// Whether the files of a case, and their records, are about the same time.
import { basename } from 'node:path';
import { InputError } from '@forewarn/contracts';
import { least, median, pairs, sum } from 'd3-array';
import { periodOf, showTime, strayTime, type Extent, type Period } from './extent.ts';
import { FEW_ROWS } from './skips.ts';

const HOUR_SECONDS = 3600;
/** A gap is too wide when it is over an hour and this many times all the rest. */
const MAX_GAP_FACTOR = 20;
/** Exports of one stretch of time begin and end about this near each other. */
const ALIGNED_SECONDS = 120;

const nameOf = (extents: Extent[], shorten: (file: string) => string = String): string =>
  shorten(extents[0]!.file) + (extents.length > 1 ? ', with the files beside it,' : '');

const overlapSeconds = (a: Period, b: Period): number =>
  Math.min(a.toSeconds, b.toSeconds) - Math.max(a.fromSeconds, b.fromSeconds);

function noOverlap(some: Extent[], others: Extent[]): InputError {
  const [first, second] = [some, others].map((extents) => {
    const { fromSeconds, toSeconds } = periodOf(extents);
    return `${nameOf(extents)} runs from ${showTime(fromSeconds)} to ${showTime(toSeconds)}`;
  });
  return new InputError(
    `${first}, but ${second}, so they do not overlap. Check the time zones: a time without one is read as UTC.`,
  );
}

export function requireOverlap(some: Extent[], others: Extent[], slackSeconds: number): void {
  if (overlapSeconds(periodOf(some), periodOf(others)) < -slackSeconds)
    throw noOverlap(some, others);
}

/** A note, if the two begin and end the same whole number of hours apart. */
export function shiftNote(
  some: Extent[],
  others: Extent[],
  stepSeconds: number,
): string | undefined {
  const [a, b] = [periodOf(some), periodOf(others)];
  const shifts = [a.fromSeconds - b.fromSeconds, a.toSeconds - b.toSeconds];
  const hours = Math.round(shifts[0]! / HOUR_SECONDS);
  const isWhole = (shift: number): boolean =>
    Math.abs(shift - hours * HOUR_SECONDS) <= Math.max(ALIGNED_SECONDS, stepSeconds);
  if (hours === 0 || !shifts.every(isWhole)) return undefined;
  return (
    `${nameOf(some, basename)} begins and ends ${Math.abs(hours)} h ${hours > 0 ? 'later' : 'earlier'} than ${nameOf(others, basename).replace(/,$/, '')}. ` +
    'Check the time zones: a time without one is read as UTC'
  );
}

/** Files that merely follow each other, an hour at a time, are not shifted. */
export const runAlongside = (a: Extent, b: Extent): boolean =>
  overlapSeconds(a, b) > ALIGNED_SECONDS;

/**
 * Where a few records lie far from all the others in `extents`, the period that holds the others.
 * `trusted` are files that have been checked. Many such records are refused, and so is one that
 * `isSkippable` says must not be left out.
 */
export function periodWithoutStrays(
  extents: Extent[],
  trusted: Extent[],
  isSkippable: (extent: Extent) => boolean,
): Period | undefined {
  const marks = extents
    .flatMap((extent) => [...extent.landmarks.values()].map((mark) => ({ ...mark, extent })))
    .toSorted((a, b) => a.timeSeconds - b.timeSeconds);
  if (marks.length === 0) return undefined;
  const known = trusted.length > 0 ? periodOf(trusted) : undefined;
  const gaps = pairs(marks, (a, b) => b.timeSeconds - a.timeSeconds);
  // The strays themselves have no part in this measure of all the rest.
  const coveredSeconds = Math.max(
    gaps.length * Math.min(median(gaps) ?? 0, HOUR_SECONDS),
    known ? known.toSeconds - known.fromSeconds : 0,
  );
  const widestSeconds = HOUR_SECONDS + MAX_GAP_FACTOR * coveredSeconds;

  const runs = [[marks[0]!]];
  for (const [i, gap] of gaps.entries())
    if (gap > widestSeconds) runs.push([marks[i + 1]!]);
    else runs.at(-1)!.push(marks[i + 1]!);
  const periodOfRun = (run: typeof marks): Period => ({
    fromSeconds: run[0]!.timeSeconds - HOUR_SECONDS / 2,
    toSeconds: run.at(-1)!.timeSeconds + HOUR_SECONDS / 2,
  });
  const recordsIn = (run: typeof marks): number => sum(run, (mark) => mark.records);
  const isNearKnown = (run: typeof marks): boolean =>
    known !== undefined && overlapSeconds(periodOfRun(run), known) > -widestSeconds;
  const near = runs.filter(isNearKnown);
  const usual = near.length > 0 ? near.flat() : least(runs, (run) => -recordsIn(run))!;
  if (usual.length === marks.length) return undefined;

  const usualFiles = new Set(usual.map((mark) => mark.extent));
  const period = periodOfRun(usual);
  const strays = marks.filter(
    ({ timeSeconds: t }) => t < period.fromSeconds || t > period.toSeconds,
  );
  const lost = strays.find(({ extent }) => !usualFiles.has(extent));
  if (lost) throw noOverlap([lost.extent], [...usualFiles]);
  const areFew = recordsIn(strays) <= Math.max(FEW_ROWS.count, FEW_ROWS.share * recordsIn(usual));
  const refused = strays.find(({ extent }) => !areFew || !isSkippable(extent));
  if (!refused) return period;
  const { extent, row, timeSeconds } = refused;
  throw strayTime(`${extent.file}, row ${row}`, timeSeconds, usual[0]!.timeSeconds);
}
