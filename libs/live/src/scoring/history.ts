// Which recorded steps a version reads to learn what is usual. Times are Unix seconds.

/** The steps that end after `fromSeconds` and by `toSeconds`. */
export interface Stretch {
  fromSeconds: number;
  toSeconds: number;
}

export interface HistoryPlan {
  /** The latest time that may be read as usual. */
  untilSeconds: number;
  /** Where the history is to end, so that the latest steps follow it with no gap. */
  joinSeconds: number;
  stepSeconds: number;
  wantedSeconds: number;
  /** With this much, it does not reach back past an incident, which may have left a new normal. */
  enoughSeconds: number;
}

/**
 * The latest time outside `incidents`, in order, with how far each stretch is moved to meet the next.
 * A baseline that began in a fault would take that for usual, and hold the recovery out as abnormal.
 */
export function planHistory(
  incidents: Stretch[],
  { untilSeconds, joinSeconds, stepSeconds, wantedSeconds, enoughSeconds }: HistoryPlan,
): (Stretch & { shiftSeconds: number })[] {
  const down = (seconds: number): number => Math.floor(seconds / stepSeconds) * stepSeconds;
  const history: (Stretch & { shiftSeconds: number })[] = [];
  let [toSeconds, foundSeconds] = [down(untilSeconds), 0];
  const beginning = { fromSeconds: -Infinity, toSeconds: -Infinity };
  for (const incident of [...incidents.toSorted((a, b) => b.toSeconds - a.toSeconds), beginning]) {
    const fromSeconds = down(
      Math.max(incident.toSeconds, toSeconds - wantedSeconds + foundSeconds),
    );
    if (fromSeconds < toSeconds) {
      history.unshift({
        fromSeconds,
        toSeconds,
        shiftSeconds: joinSeconds - foundSeconds - toSeconds,
      });
      foundSeconds += toSeconds - fromSeconds;
    }
    if (foundSeconds >= enoughSeconds) break;
    toSeconds = Math.min(toSeconds, down(incident.fromSeconds));
  }
  return history;
}
