// The one path from rows to predictions: replaying a file and scoring live telemetry both take it.
import { isAlarm, type Prediction } from '@forewarn/contracts';
import type { Dependency } from '@forewarn/dataset';
import { acceptPresent, forgetKind, RECORD_LAYOUT } from '@forewarn/features';
import { LOG_KINDS, type Row } from '@forewarn/telemetry';
import { isPaging, type Alarm } from './alarm.ts';
import { initialPolicyState, type PolicyState, type PolicyStep } from './alarm-policy.ts';
import { explainer, type Attribution } from './evidence.ts';
import { initialObserverState, observe, type Observer, type ObserverState } from './observe.ts';

/**
 * Monitors save a `StreamState` under this number, and read back only those that have it. Raise it
 * when the state's layout or meaning changes. The model file pins everything else that it depends on.
 */
export const STREAM_STATE_VERSION = 2;

/** What the telemetry has shown of a new system so far. It is replaced, and never changed. */
export interface SeenSystem {
  calls: Dependency[];
  /** The services that have a latency. */
  timed: string[];
  /** The latest that could be inferred. */
  entryServices: string[];
}

/** Plain data, which `v8.serialize` can save between calls. */
export interface StreamState extends ObserverState {
  policy: PolicyState;
  attribution: Attribution | null;
  seen?: SeenSystem;
}

export const initialStreamState = (): StreamState => ({
  ...initialObserverState(),
  policy: initialPolicyState(),
  attribution: null,
});

/**
 * Gives a state an alarm that another model raised, or that its own did before the state was lost.
 * The alarm keeps its age, and stays on until this model sees as much or its services are calm.
 */
export function inheritAlarm(state: StreamState, alarm: Alarm, timeSeconds: number): void {
  state.policy.alarm = {
    ...structuredClone(alarm),
    faults: alarm.faults.map((fault) => ({
      ...fault,
      inherited: fault.isCritical ? 'critical' : 'warning',
      movedSeconds: timeSeconds,
    })),
  };
  state.firstSeenSeconds = Math.min(state.firstSeenSeconds ?? Infinity, alarm.raisedSeconds);
  state.lastSeenSeconds = timeSeconds;
}

/** Pooled models for which this is equal can go on from each other's state, after `forgetModel`. */
export const memoryLayoutOf = ({
  config,
  features,
}: Pick<Observer, 'config' | 'features'>): object => ({
  pooled: features.pooled,
  records: RECORD_LAYOUT,
  differences: features.differences,
  isMarked: features.marked.length > 0,
  modalities: config.features.keepModalities ?? config.features.modalities,
});

/** Leaves in a pooled model's state only what is about the system. Which lines are rare is a model's own. */
export function forgetModel(state: StreamState): void {
  Object.assign(state, { policy: initialPolicyState(), attribution: null });
  forgetKind(state.features, LOG_KINDS.rare);
}

/**
 * Makes what the services, or all of them, are doing now the usual, and ends their faults. A model
 * that is not pooled forgets their baselines, and learns them again.
 */
export function acceptAsNormal(state: StreamState, services?: string[]): void {
  acceptPresent(state.features, services);
  const isAccepted = (service: string): boolean => !services || services.includes(service);
  for (const names of [state.features.services, state.features.daily, state.strain])
    for (const service of names?.keys() ?? []) if (isAccepted(service)) names!.delete(service);
  const { alarm, budget } = state.policy;
  const faults = alarm?.faults.filter(({ service }) => !isAccepted(service)) ?? [];
  if (faults.length > 0) alarm!.faults = faults;
  else state.policy = { ...initialPolicyState(), budget };
}

/**
 * Folds grid rows into `state`, in place, and yields a prediction at each decision time. How the
 * rows are divided among calls changes nothing. Read a call to its end before saving the state.
 */
export type StreamStep = (state: StreamState, rows: Iterable<Row>) => Generator<Prediction>;

/** Alarms carry evidence if the observer keeps its windows. */
export function streamStep(
  observer: Observer,
  policy: PolicyStep,
  calls: Dependency[],
): StreamStep {
  const { attribute, evidence } = explainer(observer, calls);
  return function* (state, rows) {
    for (const observation of observe(observer, rows, state, () => Boolean(state.policy.alarm))) {
      const wasCritical = state.policy.alarm?.faults.some(isPaging);
      const prediction = policy(state.policy, observation);
      // Some targets are sent a page only once, so it does not wait for evidence that it lacks.
      if (
        prediction.state === 'critical' &&
        !wasCritical &&
        state.attribution?.signals.length === 0
      )
        state.attribution.retrySeconds = 0;
      const { window } = observation;
      if (window && isAlarm(prediction.state)) {
        const suspect = prediction.ranking[0]!.service;
        // Of a suspect that cannot be seen, there is nothing to ask the model.
        const isSeen =
          !observation.unseen?.has(suspect) && window.at(-1)!.services.includes(suspect);
        if (isSeen) state.attribution = attribute(window, suspect, state.attribution);
        else if (state.attribution?.suspect !== suspect)
          state.attribution = {
            suspect,
            sinceSeconds: observation.timeSeconds,
            retrySeconds: 0,
            signals: [],
          };
        prediction.evidence = evidence(window, state.attribution);
      } else state.attribution = null;
      yield prediction;
    }
  };
}
