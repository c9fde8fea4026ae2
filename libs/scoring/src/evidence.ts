// Why a model suspects a service, found by asking it again with some series put back to usual.
import type { Evidence } from '@forewarn/contracts';
import type { Dependency } from '@forewarn/dataset';
import { windowSeries, type Window } from '@forewarn/features';
import type { SeriesKey } from '@forewarn/telemetry';
import { group, least, range } from 'd3-array';
import { rounded } from './alarm-policy.ts';
import { BATCH, type Observer } from './observe.ts';
import { storyTeller } from './rules/story.ts';

/** Plain data, which can be saved after any decision and resumed. */
export interface Attribution {
  suspect: string;
  sinceSeconds: number;
  retrySeconds: number;
  signals: (SeriesKey & { effect: number })[];
}

export interface Explainer {
  /** Returns `last` while it is of the same suspect and still fresh. */
  attribute(window: Window, suspect: string, last: Attribution | null): Attribution;
  evidence(window: Window, attribution: Attribution): Evidence;
}

/** The series that are not at their usual values, the furthest first. */
type Moved = ReturnType<ReturnType<typeof windowSeries>['deviations']>;

export function explainer(
  { features, scoring: { evidence: limits }, signalsOf, entryServices }: Observer,
  calls: Dependency[],
): Explainer {
  const { deviations, reading, resetToUsual } = windowSeries(features);
  const pathFrom = pathFinder(calls, entryServices);
  const storyOf = features.pooled && storyTeller(calls, features.plan.stepSeconds, features.pooled);

  /**
   * The suspect's score with each trial's series reset to usual. A large system's trials go through the
   * model one by one, in the memory that its decisions use: growing it would take longer than they do.
   */
  function scoresWithout(window: Window, suspect: string, trials: SeriesKey[][]): number[] {
    const together = Math.ceil(BATCH.services / window.at(-1)!.services.length);
    return range(0, trials.length, together).flatMap((from) =>
      signalsOf(
        trials.slice(from, from + together).map((series) => resetToUsual(window, series)),
      ).map(({ ranking }) => ranking.find(({ service }) => service === suspect)!.score),
    );
  }

  /**
   * A series' effect is the mean of two changes in the suspect's score: the fall when it alone is
   * reset to usual, and the rise when it alone is not, of all the suspect's. The fall by itself would miss
   * series that say the same, such as two percentiles of one latency.
   */
  function strongestSignals(window: Window, suspect: string, moved: Moved): Attribution['signals'] {
    const own = moved.filter((series) => series.service === suspect);
    const others = moved
      .filter((series) => series.service !== suspect)
      .slice(0, limits.otherSeries);
    const tried = [...own.slice(0, limits.ownSeries), ...others];
    const reset = [...tried, ...own.slice(limits.ownSeries)];
    const trials = [[], reset, ...tried.flatMap((one, i) => [[one], reset.toSpliced(i, 1)])];
    const [all, none, ...scores] = scoresWithout(window, suspect, trials);
    const measured = tried.map(({ service, modality, kind }, i) => {
      const [without, alone] = [scores[2 * i]!, scores[2 * i + 1]!];
      return { service, modality, kind, effect: (all! - without + alone - none!) / 2 };
    });
    const signals = measured.toSorted((a, b) => b.effect - a.effect);
    const telling = signals.filter(
      ({ effect }) => effect > 0 && effect >= limits.negligibleShare * signals[0]!.effect,
    );
    const shown = telling.slice(0, limits.shownSeries);
    if (!features.pooled || measured.length === 0) return shown;
    // A model can be so sure that no series changes its score. The one that moved furthest is shown all
    // the same, and so is the one that moved first, which its own symptoms would otherwise crowd out.
    const ofSuspect = measured.filter(({ service }) => service === suspect);
    const first = least(ofSuspect, (signal) => own[measured.indexOf(signal)]!.beganSeconds);
    const listed = new Set([measured[0]!, first ?? measured[0]!, ...shown, ...ofSuspect]);
    return [...listed]
      .slice(0, limits.shownSeries)
      .toSorted((a, b) => b.effect - a.effect)
      .map((signal) => ({ ...signal, effect: Math.max(0, signal.effect) }));
  }

  return {
    attribute(window, suspect, last) {
      const { timeSeconds } = window.at(-1)!;
      const same = last?.suspect === suspect;
      if (same && timeSeconds < last.retrySeconds) return last;
      const sinceSeconds = same ? last.sinceSeconds : timeSeconds;
      const moved = deviations(window)
        .filter((series) => series.deviation > 0)
        .toSorted((a, b) => b.deviation - a.deviation);
      // With nothing to try the model is not run, so the next decision may look again.
      if (moved.length === 0) return { suspect, sinceSeconds, retrySeconds: 0, signals: [] };
      const signals = strongestSignals(window, suspect, moved);
      const { minRetrySeconds, maxRetrySeconds } = limits;
      const wantedSeconds = signals.length > 0 ? timeSeconds - sinceSeconds : 0;
      const retrySeconds =
        timeSeconds + Math.min(maxRetrySeconds, Math.max(minRetrySeconds, wantedSeconds));
      return { suspect, sinceSeconds, retrySeconds, signals };
    },
    evidence: (window, { suspect, signals }) => ({
      signals: signals.flatMap(({ effect, ...series }) => {
        const values = reading(window, series);
        if (!values) return [];
        const [usual, current] = [rounded(values.usual), rounded(values.current)];
        return { ...series, usual, current, effect: rounded(effect) };
      }),
      path: pathFrom(suspect),
      ...storyOf?.(window.at(-1)!, suspect),
    }),
  };
}

/** Returns a function from a service to its shortest chain of callers up to an entry service. */
function pathFinder(
  calls: Dependency[],
  entryServices: string[],
): (service: string) => string[] | null {
  const callsBy = group(calls, (call) => call.caller);
  const paths = new Map(entryServices.map((service) => [service, [service]]));
  // A map's iterator also visits what is added meanwhile, which makes this a breadth-first search.
  for (const [caller, path] of paths)
    for (const { callee } of callsBy.get(caller) ?? [])
      if (!paths.has(callee)) paths.set(callee, [callee, ...path]);
  return (service) => paths.get(service) ?? null;
}
