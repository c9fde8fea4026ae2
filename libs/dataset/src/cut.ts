import { InputError, type Config } from '@forewarn/contracts';
import { formatTime, sliceRecording, type Recording } from '@forewarn/telemetry';
import { greatest, range } from 'd3-array';
import { healthyPart, type Case, type IncidentLabel } from './case.ts';
import { warmUpSeconds } from './sampling-plan.ts';

/** Queues drain and rates settle for a while after a recorded recovery; that time is left out. */
const SETTLING_SECONDS = 60;
/** What follows the last recovery is a healthy case if it is at least this long. */
const MIN_TAIL_SECONDS = 600;
/** Long enough that warming up again costs little of each piece. */
const HEALTHY_PIECE = { seconds: 4 * 3600, rows: 288 };

export interface Piece {
  name: string;
  recording: Recording;
  label: IncidentLabel | null;
}

const firstTime = (label: IncidentLabel): number => (label.startSeconds ?? label.failureSeconds)!;
const lastTime = (label: IncidentLabel): number =>
  label.endSeconds ?? label.failureSeconds ?? label.startSeconds!;

/**
 * Cuts a recording after each recovery, so that a piece is a healthy stretch and then one incident.
 * An incident with no `end` lasts to the end of the recording, or halfway to the next incident.
 */
export function cutRecording(name: string, recording: Recording, labels: IncidentLabel[]): Piece[] {
  const [first, last] = [recording.times[0]!, recording.times.at(-1)!];
  const ordered = labels.toSorted((a, b) => firstTime(a) - firstTime(b));
  const pieces: Piece[] = [];
  let fromSeconds = first;
  ordered.forEach((label, i) => {
    if (firstTime(label) < first || firstTime(label) > last + recording.stepSeconds)
      throw new InputError(
        `${label.origin}: ${formatTime(firstTime(label))} is outside case "${name}", which runs from ${formatTime(first)} to ${formatTime(last)}. ` +
          'Check the time zones: a time without one is read as UTC.',
      );
    const next = ordered[i + 1];
    if (next && firstTime(next) <= lastTime(label))
      throw new InputError(
        `${next.origin} overlaps ${label.origin}. Merge them into one incident.`,
      );
    const toSeconds =
      label.endSeconds ?? (next ? (lastTime(label) + firstTime(next)) / 2 : Infinity);
    pieces.push({
      // Named by time, so that a piece keeps its name and role as incidents are added.
      name: ordered.length > 1 ? `${name}@${formatTime(firstTime(label))}` : name,
      recording: sliceRecording(recording, fromSeconds, toSeconds + 1e-3),
      label,
    });
    fromSeconds = toSeconds + SETTLING_SECONDS;
  });
  if (pieces.length === 0) return cutHealthy(name, recording);
  if (last - fromSeconds < MIN_TAIL_SECONDS) return pieces;
  return [
    ...pieces,
    ...cutHealthy(`${name}@after`, sliceRecording(recording, fromSeconds, Infinity)),
  ];
}

/** In one piece, days of health would all train the model, or all set its thresholds, or all test it. */
function cutHealthy(name: string, recording: Recording): Piece[] {
  const seconds = Math.max(HEALTHY_PIECE.seconds, HEALTHY_PIECE.rows * recording.stepSeconds);
  const first = recording.times[0]!;
  const count = Math.round((recording.times.at(-1)! - first) / seconds);
  if (count < 2) return [{ name, recording, label: null }];
  return Array.from({ length: count }, (_, i) => ({
    name: i === 0 ? name : `${name}@${formatTime(first + i * seconds)}`,
    recording: sliceRecording(
      recording,
      first + i * seconds,
      i + 1 < count ? first + (i + 1) * seconds : Infinity,
    ),
    label: null,
  })).filter((piece) => piece.recording.times.length > 0);
}

/** The healthy time that `count` pieces need, for each to go on as long as it took to warm up. */
export const secondsForFolds = (config: Config, count: number, stepSeconds: number): number =>
  2 * count * warmUpSeconds(config, stepSeconds);

export function healthySeconds(c: Pick<Case, 'recording' | 'incident'>): number {
  const { times } = healthyPart(c);
  return times.at(-1)! - times[0]! || 0;
}

/**
 * With fewer cases than folds, cuts the longest healthy stretch into as many as are lacking, if it is
 * long enough. Its incident, if any, stays with the last piece.
 */
export function cutForFolds<T extends Pick<Case, 'name' | 'recording' | 'incident'>>(
  cases: T[],
  config: Config,
): T[] {
  const count = config.split.folds - cases.length + 1;
  const longest = greatest(cases, healthySeconds);
  if (!longest || count < 2) return cases;
  const { name, recording, incident } = longest;
  const seconds = healthySeconds(longest);
  if (seconds < secondsForFolds(config, count, recording.stepSeconds)) return cases;
  const bounds = range(count).map((i) => recording.times[0]! + Math.round((i * seconds) / count));
  const pieces = bounds.map((fromSeconds, i) => ({
    ...longest,
    name: i === 0 ? name : `${name}@${formatTime(fromSeconds)}`,
    recording: sliceRecording(recording, fromSeconds, bounds[i + 1] ?? Infinity),
    incident: i + 1 < count ? null : incident,
  }));
  // A gap in the recording can leave a piece with nothing.
  if (pieces.some((piece) => piece.recording.times.length === 0)) return cases;
  return cases.flatMap((c) => (c === longest ? pieces : c));
}
