// Moves the warning threshold toward the alarm budget, from the signal's own past on the system being watched.
import type { Scoring } from '@forewarn/contracts';

const DAY_SECONDS = 86_400;
/** Enough for a budget of several alarms a day. Under a larger one the lowest of them is used. */
const KEPT_PEAKS = 256;

/** Plain data, which can be saved after any decision and resumed. */
export interface BudgetState {
  watchedSeconds: number;
  /** The highest of the past blocks, highest first. */
  peaks: { level: number; timeSeconds: number }[];
  /** The block that is being watched. One with a page in it had a real fault, and says nothing of noise. */
  block: { seconds: number; level: number; hasPaged: boolean };
  /** The share of itself by which the threshold is moved. */
  shift: number;
}

const emptyBlock = (): BudgetState['block'] => ({ seconds: 0, level: -Infinity, hasPaged: false });

export const initialBudgetState = (): BudgetState => ({
  watchedSeconds: 0,
  peaks: [],
  block: emptyBlock(),
  shift: 0,
});

/** Advances `state` in place by one decision. The threshold never moves while an alarm is on. */
export type BudgetStep = (
  state: BudgetState,
  decision: { timeSeconds: number; signal: number; isAlarm: boolean; isCritical: boolean },
) => void;

export function budgetStep(
  threshold: number,
  statedPerDay: number | null,
  strideSeconds: number,
  rule: Scoring['budget'],
): BudgetStep {
  const perDay = statedPerDay ?? rule.warningsPerDay;

  function shiftFor({ peaks, watchedSeconds }: BudgetState): number {
    const allowed = Math.floor((perDay * watchedSeconds) / DAY_SECONDS);
    const isCountable = allowed >= rule.recurringPeaks;
    const peak = isCountable
      ? peaks[Math.min(allowed, peaks.length) - 1]
      : peaks[rule.recurringPeaks - 1];
    if (!peak || threshold <= 0) return 0;
    const trust = watchedSeconds / (watchedSeconds + 3600 * rule.evenTrustHours);
    const wanted = peak.level / threshold - 1;
    return trust * Math.min(rule.maxRaise, Math.max(isCountable ? -rule.maxLower : 0, wanted));
  }

  return (state, { timeSeconds, signal, isAlarm, isCritical }) => {
    const { block } = state;
    block.seconds += strideSeconds;
    block.level = Math.max(block.level, signal);
    block.hasPaged ||= isCritical;
    if (isAlarm || block.seconds < rule.blockSeconds) return;
    state.block = emptyBlock();
    if (block.hasPaged) return;
    state.watchedSeconds = Math.min(rule.memorySeconds, state.watchedSeconds + block.seconds);
    const peaks = state.peaks.filter((peak) => timeSeconds - peak.timeSeconds < rule.memorySeconds);
    const at = peaks.findLastIndex(({ level }) => level >= block.level) + 1;
    state.peaks = peaks.toSpliced(at, 0, { level: block.level, timeSeconds }).slice(0, KEPT_PEAKS);
    state.shift = shiftFor(state);
  };
}
