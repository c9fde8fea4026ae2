import type { Config } from '@forewarn/contracts';
import { planSampling, warmUpSeconds } from '@forewarn/features';
import { formatTime, sliceRecording, type Recording } from '@forewarn/telemetry';
import { greatest, range } from 'd3-array';
import { healthyPart, type Case, type IncidentLabel } from './case.ts';
import { periodThrough, planCases, spansOf, type Period } from './case-plan.ts';
import { planHistory, withHistory } from './history.ts';
import { requireWithin } from './label-range.ts';

export interface Piece {
  name: string;
  recording: Recording;
  history?: Case['history'];
  label: IncidentLabel | null;
}

/** Cuts a recording after each recovery, so that a piece is a healthy stretch and then one incident. */
export function cutRecording(name: string, recording: Recording, labels: IncidentLabel[]): Piece[] {
  const { times, stepSeconds } = recording;
  const [first, last] = [times[0]!, times.at(-1)!];
  const spans = spansOf(labels, Infinity);
  for (const { fromSeconds, label } of spans)
    requireWithin(name, recording, fromSeconds, label.origin);
  const plan = planCases([periodThrough(first, last)], spans, stepSeconds);
  const slice = ({ fromSeconds, toSeconds }: Period): Recording =>
    sliceRecording(recording, fromSeconds, toSeconds);
  // Named by time, so that a piece keeps its name and role as incidents are added.
  const incidents = plan.incidents.map(({ span, ...period }) => ({
    name: spans.length > 1 ? `${name}@${formatTime(span.fromSeconds)}` : name,
    recording: slice(period),
    label: span.label,
  }));
  const healthyName = spans.length > 0 ? `${name}@after` : name;
  const healthy = plan.healthy.map((period, i) => ({
    name: i === 0 ? healthyName : `${healthyName}@${formatTime(period.fromSeconds)}`,
    recording: slice(period),
    label: null,
  }));
  return [...incidents, ...healthy.filter((piece) => piece.recording.times.length > 0)];
}

/** Whether it has enough before its incident, if it has one, to learn what is usual from. */
export function hasLeadIn({ recording, label }: Piece, config: Config): boolean {
  const { times, stepSeconds } = recording;
  const untilSeconds = label?.startSeconds ?? label?.failureSeconds ?? times.at(-1)!;
  return untilSeconds - times[0]! >= warmUpSeconds(config, stepSeconds);
}

/** Gives each incident that lacks a lead-in the healthy time of the earlier `pieces` of `whole`, if that is enough. */
export function borrowHistories(whole: Recording, pieces: Piece[], config: Config): Piece[] {
  const { stepSeconds } = planSampling(config, whole.stepSeconds);
  const rows = Math.ceil(warmUpSeconds(config, whole.stepSeconds) / stepSeconds) - 1;
  // Before a failure whose start is not known, no time is sure to be healthy.
  const healthy = pieces
    .filter(({ recording, label }) => recording.times.length > 0 && label?.startSeconds !== null)
    .map(({ recording: { times }, label }) =>
      label
        ? { fromSeconds: times[0]!, toSeconds: label.startSeconds! }
        : periodThrough(times[0]!, times.at(-1)!),
    )
    .toSorted((a, b) => a.fromSeconds - b.fromSeconds);
  return pieces.map((piece) => {
    const untilSeconds = piece.recording.times[0]!;
    if (!(untilSeconds <= (piece.label?.startSeconds ?? NaN)) || hasLeadIn(piece, config))
      return piece;
    const earlier = healthy.filter(({ fromSeconds }) => fromSeconds < untilSeconds);
    const { periods, rows: found } = planHistory(whole, earlier, untilSeconds, stepSeconds, rows);
    const recording = withHistory(whole, piece.recording, periods);
    const lengthened = { ...piece, recording, history: { periods, untilSeconds } };
    return found === rows || hasLeadIn(lengthened, config) ? lengthened : piece;
  });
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
