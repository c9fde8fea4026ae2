import type { Missing } from '@forewarn/contracts';
import {
  indicatorReader,
  violates,
  type Incident,
  type IndicatorReader,
  type Indicators,
} from '@forewarn/dataset';
import {
  decisionOf,
  featureStep,
  initialFeatureState,
  missingFrom,
  unseenReader,
  type Decision,
  type FeatureState,
  type Unseen,
  type Window,
} from '@forewarn/features';
import type { ModelSetting } from '@forewarn/models';
import type { Row } from '@forewarn/telemetry';
import { stepFaultAge, type FaultAgeState } from './fault-age.ts';
import type { SignalReader, Signals } from './ranking.ts';
import { strainStep, type StrainState } from './strain.ts';

/**
 * Windows go through the network together, until they have so many services in all. Fewer would pay
 * for each call, and more would leave the processor's cache.
 */
export const BATCH = { services: 1024, leastWindows: 8 };

/** All that the alarm policy is told at one decision time. */
export type Observation = Observed | (TelemetryStatus & { reason: string });

export interface Observed extends TelemetryStatus {
  signals: Signals;
  /** See `StrainStep`. */
  strain: number | null;
  /** See `stepFaultAge`. */
  faultAgeSeconds: number;
}

export interface ObservedCase {
  observations: Observation[];
  incident: Incident | null;
  /** Where it is on another grid than the rest. */
  strideSeconds?: number;
}

interface TelemetryStatus {
  timeSeconds: number;
  window?: Window;
  /** Whether an entry service is beyond the stated SLO at this moment. */
  violating: boolean;
  /** Whether the newest row has no sample at all, though that is not yet silence. */
  emptyRow?: boolean;
  missing?: Missing;
  /** With most kinds of metric missing, seeing no fault does not mean that there is none. */
  mostMetricsMissing?: boolean;
  /** Absent if every service is seen. */
  unseen?: Unseen;
}

export interface Observer extends Omit<ModelSetting, 'graph'> {
  entryServices: string[];
  signalsOf: SignalReader;
  /** Whether observations hold their windows, with the values behind them, to find evidence in. */
  keepWindows?: boolean;
}

export interface ObserverState extends FaultAgeState {
  features: FeatureState;
  strain: StrainState;
}

export const initialObserverState = (): ObserverState => ({
  features: initialFeatureState(),
  strain: new Map(),
});

/**
 * Folds rows into `state`, and runs the model at each decision time. `isAlarmOn` is asked only where
 * telemetry is lacking, and only once every earlier observation has been taken.
 */
export function* observe(
  observer: Observer,
  rows: Iterable<Row>,
  state: ObserverState = initialObserverState(),
  isAlarmOn: () => boolean = () => false,
): Generator<Observation> {
  const { config, features, scoring, entryServices, signalsOf, keepWindows } = observer;
  const step = featureStep(observer, keepWindows);
  const { slo } = config.labels;
  const { stepSeconds, strideSeconds } = features.plan;
  const unseenIn = unseenReader(observer);
  const strainOf = strainStep(config.labels, strideSeconds, scoring);
  let due: {
    decision: Decision;
    entries: Map<string, Indicators>;
    missing?: Missing;
    emptyRow: boolean;
    unseen: Unseen;
    /** Whether a fault may be going on where the model cannot see it. */
    mayHideFault: boolean;
  }[] = [];

  function decide(): Observation[] {
    const windows = due.flatMap(({ decision }) => ('window' in decision ? [decision.window] : []));
    const predicted = windows.length ? signalsOf(windows) : [];
    const observations = due.map((each): Observation => {
      const { decision, entries, missing, emptyRow, unseen, mayHideFault } = each;
      const signals = 'window' in decision ? predicted.shift() : undefined;
      const faulty = signals !== undefined && signals.faultLogit > scoring.floors.warning;
      const strain = strainOf(state.strain, entries, faulty || mayHideFault);
      const faultAgeSeconds = stepFaultAge(
        state,
        decision.timeSeconds,
        faulty,
        strideSeconds,
        scoring.risk.forgetSeconds,
      );
      const status = {
        timeSeconds: decision.timeSeconds,
        violating: [...entries.values()].some((indicators) => violates(indicators, slo)),
        emptyRow,
        missing,
        ...(unseen.size > 0 && { unseen }),
        mostMetricsMissing:
          missing &&
          missing.metrics.length > scoring.silence.missingShare * features.expected.metrics.length,
      };
      if ('reason' in decision) return { ...status, reason: decision.reason };
      const kept = keepWindows && { window: decision.window };
      return { ...status, ...kept, signals: signals!, strain, faultAgeSeconds };
    });
    due = [];
    return observations;
  }

  let unseen = unseenIn(state.features);
  let readers: { series: Row['series']; ofEntries: IndicatorReader[] } | undefined;
  for (const row of rows) {
    const isAfterGap = row.timeSeconds - stepSeconds > (state.features.timeSeconds ?? Infinity);
    const isLacking = isAfterGap || unseen.size > 0;
    if (isLacking) yield* decide();
    const mayHideFault = isLacking && isAlarmOn();
    // A fault that cannot be seen is not forgotten, and goes on ageing.
    if (mayHideFault && state.firstSeenSeconds !== undefined)
      state.lastSeenSeconds = row.timeSeconds;
    step(state.features, row, mayHideFault);
    unseen = unseenIn(state.features);
    const decision = decisionOf(state.features, observer);
    if (!decision) continue;
    const { series, values } = row;
    if (readers?.series !== series)
      readers = { series, ofEntries: entryServices.map((name) => indicatorReader(series, name)) };
    const entries = new Map(
      readers.ofEntries.map((read, e) => [entryServices[e]!, read((i) => values[i]!)]),
    );
    const missing = missingFrom(state.features, observer);
    const emptyRow = state.features.heardSeconds !== decision.timeSeconds;
    const windows = due.push({ decision, entries, missing, emptyRow, unseen, mayHideFault });
    const services = 'window' in decision ? decision.window.at(-1)!.services.length : Infinity;
    if (windows >= BATCH.leastWindows && windows * services >= BATCH.services) yield* decide();
  }
  yield* decide();
}
