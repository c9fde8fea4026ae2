// How long the model has been seeing a fault. Counted from its own signal, never from a case's start.

/** Plain data. Both times are absent until a fault is seen. */
export interface FaultAgeState {
  firstSeenSeconds?: number;
  lastSeenSeconds?: number;
}

/** Advances `state` in place by one decision. Returns the fault's age in seconds, or 0 with no fault. */
export function stepFaultAge(
  state: FaultAgeState,
  timeSeconds: number,
  faulty: boolean,
  strideSeconds: number,
  forgetSeconds: number,
): number {
  const unseenSeconds = timeSeconds - strideSeconds - (state.lastSeenSeconds ?? -Infinity);
  if (unseenSeconds >= forgetSeconds) state.firstSeenSeconds = undefined;
  if (faulty) {
    state.firstSeenSeconds ??= timeSeconds;
    state.lastSeenSeconds = timeSeconds;
  }
  return timeSeconds - (state.firstSeenSeconds ?? timeSeconds);
}
