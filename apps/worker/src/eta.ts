import type { Progress } from '@forewarn/contracts';

export interface TimedProgress {
  progress: Progress;
  atMs: number;
}

/** The time left at the mean pace since `first`, which leaves out the stage's start-up. */
export function etaSeconds(first: TimedProgress, latest: TimedProgress): number | null {
  const advanced = latest.progress.done - first.progress.done;
  if (advanced <= 0) return null;
  const remaining = Math.max(0, latest.progress.total - latest.progress.done);
  return Math.ceil((remaining * (latest.atMs - first.atMs)) / advanced / 1000);
}
