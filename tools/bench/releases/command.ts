// Times a command in either build, and shows the result in a cell of the table.
import { timeCli, type TimedRun } from '../timed-cli.ts';
import { rounded } from '../timing.ts';
import { shown, withUnit, type Bench, type Both, type Build, type Row } from './row.ts';

export const run = (
  { limitSeconds }: Bench,
  { cli }: Build,
  args: string[],
  limitMegabytes?: number,
): Promise<TimedRun> => timeCli(args, { cli, limitSeconds, limitMegabytes });

export const showTime = (run: TimedRun): string =>
  run.finished
    ? `${withUnit(run.seconds, 's')}, ${withUnit(run.cpuSeconds, 'CPU-s')}`
    : `stopped unfinished after ${withUnit(run.stoppedSeconds!, 's')}`;

export const showMemory = ({ finished, peakMegabytes }: TimedRun): string =>
  `${Math.round(peakMegabytes)} MB${finished ? '' : ' when stopped'}`;

/** A row whose target is to take at most a `times`th of the release's time. */
export function fasterRow(bench: Bench, work: string, runs: Both<TimedRun>, times: number): Row {
  const gain = Math.min(runs.release.seconds, bench.limitSeconds) / runs.today.seconds;
  const { release, today } = shown(runs, showTime);
  return {
    work,
    release,
    today: `${today}: ${runs.release.finished ? '' : 'over '}${rounded(gain)}x`,
    target: { needed: `${times}x faster`, met: gain >= times },
  };
}
