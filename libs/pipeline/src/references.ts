// What can be had with no network, to show beside a model: the better rule, and a prior on services.
import { capabilitiesOf, RULES, scoringFor, type Figures, type Scores } from '@forewarn/contracts';
import { isForFitting } from '@forewarn/dataset';
import { outcomesOf, scoresOf, type Protocol } from '@forewarn/evaluation';
import { MODELS, type ModelSetting } from '@forewarn/models';
import { signalReader, type SignalReader, type Signals } from '@forewarn/scoring';
import { greatest, groupSort } from 'd3-array';
import type { PreparedCase } from './artifacts.ts';
import {
  calibrateOn,
  replay,
  type CaseWithObservations,
  type CaseWithPredictions,
} from './replay.ts';

type References = NonNullable<Figures['references']>;

export interface ReferenceRules {
  /** Shows the rules each window that the model is shown, so that features are folded once. */
  alongside(signalsOf: SignalReader): SignalReader;
  /** `observed` went through `alongside`. `cases` are all of the dataset's. */
  measure(
    observed: CaseWithObservations[],
    cases: PreparedCase[],
    protocol: Protocol,
  ): Record<'validation' | 'test', References>;
}

export async function loadReferenceRules(setting: ModelSetting): Promise<ReferenceRules> {
  const names = RULES.filter(
    (model) => !capabilitiesOf({ model }).needsBaseline || !setting.features.global,
  );
  const rules = await Promise.all(
    names.map(async (name) => {
      const config = { ...setting.config, model: name };
      const own = { ...setting, config, scoring: scoringFor(config, setting.scoring) };
      return {
        name,
        setting: own,
        signalsOf: signalReader(own, await MODELS[name].load(own, [])),
        /** The rule's signals, by the model's for the same window. */
        ruleSignals: new WeakMap<Signals, Signals>(),
      };
    }),
  );

  return {
    alongside: (signalsOf) => (windows) => {
      const signals = signalsOf(windows);
      for (const rule of rules)
        rule.signalsOf(windows).forEach(({ ranking, ...rest }, b) => {
          const { listed } = rule.setting.scoring.ranking;
          rule.ruleSignals.set(signals[b]!, { ...rest, ranking: ranking.slice(0, listed) });
        });
      return signals;
    },

    measure(observed, cases, protocol) {
      const scored = (some: CaseWithPredictions[]): Scores => scoresOf(outcomesOf(some, protocol));
      const replays = rules.map(({ name, setting: ruleSetting, ruleSignals }) => {
        const own = observed.map((c) => ({
          ...c,
          observations: c.observations.map((o) =>
            'signals' in o ? { ...o, signals: ruleSignals.get(o.signals)! } : o,
          ),
        }));
        const replayed = replay(own, ruleSetting, calibrateOn(own, ruleSetting));
        return { name, ...replayed, scores: scored(replayed.validation) };
      });
      const best = greatest(replays, ({ scores }) => (scores.warned ?? 0) + (scores.hit1 ?? 0))!;
      const on = (some: CaseWithPredictions[]): References => {
        const { hit1, hit3, hit5, mrr } = scored(some.map((c) => rankedByPrior(c, cases)));
        return { rule: { name: best.name, ...scored(some) }, prior: { hit1, hit3, hit5, mrr } };
      };
      return { validation: on(best.validation), test: on(best.test) };
    },
  };
}

/** The case with services ranked by the incidents of its system that its own model could train on. */
function rankedByPrior(c: CaseWithPredictions, cases: PreparedCase[]): CaseWithPredictions {
  const culprits = cases
    .filter((other) => isForFitting(other) && other.system === c.system)
    .filter((other) => c.fold === null || other.fold !== c.fold)
    .flatMap((other) => other.incident?.service ?? []);
  const ranking = groupSort(
    culprits,
    (incidents) => -incidents.length,
    (service) => service,
  ).map((service) => ({ service, score: 0 }));
  return { ...c, predictions: c.predictions.map((prediction) => ({ ...prediction, ranking })) };
}
