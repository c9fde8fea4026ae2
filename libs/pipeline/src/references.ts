// What can be had with no network, to show beside a model: the better rule, and a prior on services.
import { capabilitiesOf, RULES, scoringFor, type Figures, type Scores } from '@forewarn/contracts';
import { isForFitting } from '@forewarn/dataset';
import { outcomesOf, scoresOf, type Protocol } from '@forewarn/evaluation';
import type { ModelSetting } from '@forewarn/models';
import type { Signals } from '@forewarn/scoring';
import { greatest, groupSort } from 'd3-array';
import type { PreparedCase } from './artifacts.ts';
import {
  calibrateOn,
  replay,
  type CaseWithObservations,
  type CaseWithPredictions,
} from './replay.ts';

type References = NonNullable<Figures['references']>;

type Part = 'validation' | 'test';

type RuleSetting = ModelSetting & { config: { model: (typeof RULES)[number] } };

/** The setting of each rule that can read the model's features. */
export const referenceRules = (setting: ModelSetting): RuleSetting[] =>
  RULES.filter((model) => !capabilitiesOf({ model }).needsBaseline || !setting.features.global).map(
    (model) => {
      const config = { ...setting.config, model };
      return { ...setting, config, scoring: scoringFor(config, setting.scoring) };
    },
  );

/** `replayed` is the model's own replay, and `cases` are all of the dataset's. */
export function measureReferences(
  observed: (CaseWithObservations & { ruleSignals: Signals[][] })[],
  replayed: Record<Part, CaseWithPredictions[]>,
  cases: PreparedCase[],
  setting: ModelSetting,
  protocol: Protocol,
): Record<Part, References> {
  const scored = (some: CaseWithPredictions[]): Scores => scoresOf(outcomesOf(some, protocol));
  // Only the scores are kept, since a long replay's predictions take much memory.
  const rules = referenceRules(setting).map((rule, r) => {
    const own = observed.map((c) => {
      let next = 0;
      const observations = c.observations.map((o) =>
        'signals' in o ? { ...o, signals: c.ruleSignals[r]![next++]! } : o,
      );
      return { ...c, observations };
    });
    const { validation, test } = replay(own, rule, calibrateOn(own, rule));
    return { name: rule.config.model, validation: scored(validation), test: scored(test) };
  });
  const best = greatest(rules, ({ validation: { warned, hit1 } }) => (warned ?? 0) + (hit1 ?? 0))!;
  const on = (part: Part): References => {
    const { hit1, hit3, hit5, mrr } = scored(replayed[part].map((c) => rankedByPrior(c, cases)));
    return { rule: { name: best.name, ...best[part] }, prior: { hit1, hit3, hit5, mrr } };
  };
  return { validation: on('validation'), test: on('test') };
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
