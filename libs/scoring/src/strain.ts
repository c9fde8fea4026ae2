// How near users are to being hurt. The network sees each series against its own median, which does
// not say how far the entry service is from the limit that defines a failure.
import type { Config } from '@forewarn/contracts';
import { fitLimits, isStated, type Indicators, type Limits } from '@forewarn/dataset';
import { max } from 'd3-array';

/** Without a stated SLO, the failure rule's limits are fitted on this much fault-free time. */
const HISTORY_SECONDS = 3600;
const MIN_HISTORY_SAMPLES = 60;
/** A fault is seen a little after it begins, so the newest samples do not count yet. */
const LAG_SECONDS = 30;
/** Fitting costs more than the network does, so it waits until this share of the samples is new. */
const REFIT_SHARE = 0.05;
const MIN_NEW_SAMPLES = 3;

interface History {
  /** Fault-free samples, oldest first. */
  counted: Indicators[];
  waiting: Indicators[];
  limits: Limits;
}

/** By entry service. */
export type StrainState = Map<string, History>;

/**
 * Advances `state` in place by one decision. Returns the log of the worst entry indicator over its
 * limit, so above zero is a violation, or null where none is measured.
 */
export type StrainStep = (
  state: StrainState,
  entries: Map<string, Indicators>,
  faulty: boolean,
) => number | null;

export function strainStep({ slo }: Config['labels'], strideSeconds: number): StrainStep {
  const kept = Math.max(MIN_HISTORY_SAMPLES, Math.ceil(HISTORY_SECONDS / strideSeconds));
  const lag = Math.ceil(LAG_SECONDS / strideSeconds);

  function fitted(state: StrainState, service: string, now: Indicators, faulty: boolean): Limits {
    const history = state.get(service) ?? { counted: [], waiting: [], limits: fitLimits([]) };
    state.set(service, history);
    history.waiting = faulty ? [] : [...history.waiting, now];
    const ready = history.waiting.length - lag;
    if (ready >= Math.max(MIN_NEW_SAMPLES, REFIT_SHARE * history.counted.length)) {
      history.counted = [...history.counted, ...history.waiting.splice(0, ready)].slice(-kept);
      history.limits = fitLimits(history.counted);
    }
    return history.limits;
  }

  return (state, entries, faulty) => {
    const ratios = [...entries].flatMap(([service, now]) => {
      const limits = isStated(slo) ? slo : fitted(state, service, now, faulty);
      return (['latency', 'errorRatio'] as const).map((key) => now[key] / (limits[key] ?? NaN));
    });
    const worst = max(ratios);
    return worst === undefined ? null : Math.log(Math.max(0, worst));
  };
}
