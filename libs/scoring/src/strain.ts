// How near users are to being hurt. The network sees each series against its own median, which does
// not say how far the entry service is from the limit that defines a failure.
import type { Config, Scoring } from '@forewarn/contracts';
import { fitLimits, isStated, type Indicators, type Limits } from '@forewarn/dataset';
import { max } from 'd3-array';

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

export function strainStep(
  { slo }: Config['labels'],
  strideSeconds: number,
  scoring: Scoring,
): StrainStep {
  const { historySeconds, minHistorySamples, lagSeconds, refitShare, minNewSamples } =
    scoring.strain;
  const kept = Math.max(minHistorySamples, Math.ceil(historySeconds / strideSeconds));
  const lag = Math.ceil(lagSeconds / strideSeconds);

  function fitted(state: StrainState, service: string, now: Indicators, faulty: boolean): Limits {
    const history = state.get(service) ?? {
      counted: [],
      waiting: [],
      limits: fitLimits([], scoring.limits),
    };
    state.set(service, history);
    history.waiting = faulty ? [] : [...history.waiting, now];
    const ready = history.waiting.length - lag;
    if (ready >= Math.max(minNewSamples, refitShare * history.counted.length)) {
      history.counted = [...history.counted, ...history.waiting.splice(0, ready)].slice(-kept);
      history.limits = fitLimits(history.counted, scoring.limits);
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
