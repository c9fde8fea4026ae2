// What can be had with no network, to show beside a model: the better rule, and a prior on services.
import { RULES, type Figures, type Scores } from '@forewarn/contracts';
import { isForFitting } from '@forewarn/dataset';
import { outcomesOf, scoresOf, type Protocol } from '@forewarn/evaluation';
import { MODELS, type ModelSetting, type Predictor, type Signals } from '@forewarn/models';
import { RANKED_SERVICES } from '@forewarn/scoring';
import { greatest, groupSort } from 'd3-array';
import type { PreparedCase } from './artifacts.ts';
import { replay, type Observed, type Replayed } from './replay.ts';

type References = NonNullable<Figures['references']>;

export interface Referee {
  /** Shows the rules each window that `predictor` is shown, so that features are folded once. */
  alongside(predictor: Predictor): Predictor;
  /** `observed` went through `alongside`. `cases` are all of the dataset's. */
  measure(
    observed: Observed[],
    cases: PreparedCase[],
    protocol: Protocol,
  ): Record<'validation' | 'test', References>;
}

export async function loadReferee(setting: ModelSetting): Promise<Referee> {
  // Global z-scores hold no ratios.
  const names = RULES.filter((name) => name !== 'ratio' || !setting.features.global);
  const rules = await Promise.all(
    names.map(async (name) => ({
      name,
      predictor: await MODELS[name].load(setting, []),
      /** By the model's signals for the same window. */
      said: new WeakMap<Signals, Signals>(),
    })),
  );

  return {
    alongside: (predictor) => ({
      ...predictor,
      predict(windows) {
        const signals = predictor.predict(windows);
        for (const rule of rules)
          rule.predictor.predict(windows).forEach(({ ranking, ...rest }, b) => {
            rule.said.set(signals[b]!, { ...rest, ranking: ranking.slice(0, RANKED_SERVICES) });
          });
        return signals;
      },
    }),

    measure(observed, cases, protocol) {
      const scored = (some: Replayed[]): Scores => scoresOf(outcomesOf(some, protocol));
      const replays = rules.map(({ name, said }) => {
        const own = observed.map((c) => ({
          ...c,
          observations: c.observations.map((o) =>
            'signals' in o ? { ...o, signals: said.get(o.signals)! } : o,
          ),
        }));
        const replayed = replay(own, { ...setting.config, model: name }, protocol.strideSeconds);
        return { name, ...replayed, scores: scored(replayed.validation) };
      });
      const best = greatest(replays, ({ scores }) => (scores.warned ?? 0) + (scores.hit1 ?? 0))!;
      const on = (some: Replayed[]): References => {
        const { hit1, hit3, hit5, mrr } = scored(some.map((c) => rankedByPrior(c, cases)));
        return { rule: { name: best.name, ...scored(some) }, prior: { hit1, hit3, hit5, mrr } };
      };
      return { validation: on(best.validation), test: on(best.test) };
    },
  };
}

/** The case with services ranked by the incidents of its system that its own model could train on. */
function rankedByPrior(c: Replayed, cases: PreparedCase[]): Replayed {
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
