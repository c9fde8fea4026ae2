import type { Prediction } from '@forewarn/contracts';
import { sort } from 'd3-array';
import type { TimeMark } from '../charts/time-marks.ts';
import { useApi } from '../session/queries.ts';

const NEWEST = 500;
/** More labels would cover each other. */
const MAX_LABELLED = 3;

interface Released {
  service: string;
  time: string;
}

/** Those that were reported to a monitor, and those that its predictions name. Oldest first. */
export function useReleases(monitor: string, predictions: Prediction[]): Released[] {
  const reported = useApi('listReleases', [monitor, { limit: NEWEST }], {
    refetchInterval: 30_000,
  });
  const named = predictions.flatMap(({ evidence }) => evidence?.release ?? []);
  const all = [...(reported.data ?? []), ...named];
  // A prediction gives the time of the step that a release fell in.
  const minuteOf = ({ time }: Released): number => Math.ceil(Date.parse(time) / 60_000);
  const distinct = new Map(all.map((each) => [`${each.service}/${minuteOf(each)}`, each]));
  return sort(distinct.values(), minuteOf);
}

export function releaseMarks(releases: Released[], fromMs: number, toMs: number): TimeMark[] {
  const shown = releases.filter(
    ({ time }) => fromMs <= Date.parse(time) && Date.parse(time) <= toMs,
  );
  return shown.map(({ service, time }, i) => ({
    time,
    label: shown.length <= MAX_LABELLED || i === shown.length - 1 ? `${service} released` : '',
    tone: 'muted',
    side: 'left',
  }));
}
