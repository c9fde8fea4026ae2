import type { Config } from '@forewarn/contracts';
import { failsWithin, type Incident } from '@forewarn/dataset';

/** A fault takes about this long to reach the metrics. */
const REACTION_SECONDS = 8;
/** One that hurts users within seconds has shown sooner: by this share of the way to its failure. */
const REACTION_SHARE = 0.25;

/** What the network should say about one window. */
export interface Target {
  /** Eq. 2's y. Null where it cannot be known. */
  failing: boolean | null;
  /** Whether a fault is active. Null where the objective does not teach that. */
  faulty: boolean | null;
  /** The service to rank first, if the ranking is taught on this window. */
  culprit: string | null;
}

/** The target of the window that ends at `timeSeconds`, or undefined if it is not trained on. */
export function targetAt(
  timeSeconds: number,
  incident: Incident | null,
  config: Config,
): Target | undefined {
  const { horizonSeconds } = config.labels;
  if (config.training.objective === 'failures') {
    const failing = failsWithin(horizonSeconds, timeSeconds, incident);
    if (failing === undefined) return undefined;
    return { failing, faulty: null, culprit: failing ? incident!.service : null };
  }
  if (!incident || timeSeconds < incident.healthyUntilSeconds)
    return { failing: false, faulty: false, culprit: null };
  const runUpSeconds = (incident.failureSeconds ?? Infinity) - incident.startSeconds;
  const reactionSeconds = Math.min(REACTION_SECONDS, REACTION_SHARE * runUpSeconds || Infinity);
  if (timeSeconds < incident.startSeconds + reactionSeconds) return undefined;
  // An outage stays `failing`, so that `critical` does not clear at the moment users are hit.
  const failing = (incident.failureSeconds ?? Infinity) - timeSeconds <= horizonSeconds;
  return {
    failing: incident.outcomeUnknown ? null : failing,
    faulty: true,
    culprit: incident.service,
  };
}
