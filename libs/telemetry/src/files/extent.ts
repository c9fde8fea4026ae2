// When a file's records lie, which gives its coverage and shows up a wrong time.
import { InputError } from '@forewarn/contracts';
import { max, min } from 'd3-array';
import { formatTime } from '../times.ts';

const SLOT_SECONDS = 60;
/** Past this, a time has no date. */
const MAX_SECONDS = 8e12;

export interface Period {
  fromSeconds: number;
  toSeconds: number;
}

export interface Landmark {
  timeSeconds: number;
  row: number;
  /** How many records its minute has. */
  records: number;
}

export interface Extent extends Period {
  file: string;
  /** A record from each minute that has one. */
  landmarks: Map<number, Landmark>;
}

export const emptyExtent = (file: string): Extent => ({
  file,
  fromSeconds: Infinity,
  toSeconds: -Infinity,
  landmarks: new Map(),
});

export function extend(extent: Extent, timeSeconds: number, row: number): void {
  if (Number.isNaN(timeSeconds)) return;
  if (timeSeconds < extent.fromSeconds) extent.fromSeconds = timeSeconds;
  if (timeSeconds > extent.toSeconds) extent.toSeconds = timeSeconds;
  const slot = Math.floor(timeSeconds / SLOT_SECONDS);
  const landmark = extent.landmarks.get(slot);
  if (landmark) landmark.records++;
  else extent.landmarks.set(slot, { timeSeconds, row, records: 1 });
}

export const periodOf = (periods: Period[]): Period => ({
  fromSeconds: min(periods, (period) => period.fromSeconds)!,
  toSeconds: max(periods, (period) => period.toSeconds)!,
});

export const showTime = (seconds: number): string =>
  seconds < MAX_SECONDS ? formatTime(seconds) : String(seconds);

export const strayTime = (place: string, straySeconds: number, otherSeconds: number): InputError =>
  new InputError(
    `${place}: ${showTime(straySeconds)} is far from the other times, such as ${showTime(otherSeconds)}. ` +
      'Correct the row, or split the file into cases.',
  );
