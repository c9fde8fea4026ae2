// Times without a zone may be local, and then one hour of the year comes twice.
import { DateTime } from 'luxon';
import { formatTime } from '../times.ts';

const HOUR_SECONDS = 3600;
/** Rows are not this far out of order, except where the clocks go back or another series begins. */
const JUMP_SECONDS = 1800;
/** How far out of order the lines of a log may be. */
const SLACK_SECONDS = 300;
/** With a jump back more often than once in this many rows, the rows are in no order. */
const ROWS_PER_JUMP = 20;
/** Clocks are put back between 23:00 and 04:00. */
const NIGHT_HOURS = [22, 23, 0, 1, 2, 3];

const hourOf = (seconds: number): number => Math.floor(seconds / HOUR_SECONDS) * HOUR_SECONDS;

export const describeHour = (seconds: number): string =>
  formatTime(hourOf(seconds)).replace(/(.+)T(.{5}).*/, 'the hour from $2 on $1');

const verdicts = new Map<number, boolean>();

/** Whether this local time, read as UTC, came twice in any zone. */
export function comesTwice(seconds: number): boolean {
  const hour = hourOf(seconds);
  if (!verdicts.has(hour)) {
    const middle = DateTime.fromSeconds(hour + HOUR_SECONDS / 2, { zone: 'utc' });
    const isAmbiguous = (zone: string): boolean =>
      middle.setZone(zone, { keepLocalTime: true }).getPossibleOffsets().length > 1;
    verdicts.set(
      hour,
      NIGHT_HOURS.includes(middle.hour) && Intl.supportedValuesOf('timeZone').some(isAmbiguous),
    );
  }
  return verdicts.get(hour)!;
}

/** Thrown on finding the hour, so that all of the case's files are read again with it known. */
export class RepeatedHour extends Error {
  constructor(readonly startSeconds: number) {
    super(`${describeHour(startSeconds)} comes twice`);
  }
}

/**
 * Takes a column's local times in the order of its rows, oldest or newest first. Where the repeated
 * hour is known, its second run and all that is later move an hour on. Otherwise it is looked for.
 */
export function localClock(repeatedSeconds: number | undefined): (seconds: number) => number {
  let [first, previous, travelled, rows, jumps] = [NaN, NaN, 0, 0, 0];

  function place(seconds: number, direction: number): number {
    if (repeatedSeconds === undefined || seconds < repeatedSeconds) return seconds;
    const second = seconds + HOUR_SECONDS;
    if (hourOf(seconds) > repeatedSeconds) return second;
    const [sooner, later] = direction > 0 ? [seconds, second] : [second, seconds];
    const follows = (time: number): boolean => direction * (time - previous) >= -SLACK_SECONDS;
    return !follows(sooner) && follows(later) ? later : sooner;
  }

  const isRepeat = (seconds: number): boolean =>
    hourOf(seconds) === hourOf(previous) &&
    jumps * ROWS_PER_JUMP <= rows &&
    // The next series of a short export goes back to where the file began.
    Math.abs(seconds - first) > SLACK_SECONDS &&
    comesTwice(seconds);

  return (read) => {
    if (Number.isNaN(read)) return read;
    const direction = travelled < 0 ? -1 : 1;
    const seconds = place(read, direction);
    const step = seconds - previous;
    if (rows++ === 0) first = seconds;
    else if (Math.abs(step) < JUMP_SECONDS) travelled += step;
    else if (direction * step < 0) {
      if (repeatedSeconds === undefined && isRepeat(seconds))
        throw new RepeatedHour(hourOf(seconds));
      jumps++;
    }
    return (previous = seconds);
  };
}

/** For rows that were sorted by their local time, which leaves no sign of which run each is from. */
export const mixedHour = (place: string, seconds: number): string =>
  `${place}: ${describeHour(seconds)} comes twice, as when clocks go back, and the order of the rows does not tell its two runs apart. Export the times in UTC, or with their offset.`;
