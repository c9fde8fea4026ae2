// Accuracy on services and systems that training did not show, and after only a few incidents.
import { readdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Case } from '@forewarn/dataset';
import type { CaseOutcome } from '@forewarn/evaluation';
import { forNewSystem, type TrainedModel } from '@forewarn/scoring';
import { group, shuffler } from 'd3-array';
import { randomLcg } from 'd3-random';
import type { Folds } from './folds.ts';
import {
  foldModels,
  linksTo,
  outcomesFor,
  readModel,
  repetitionOf,
  replay,
  savedPredictions,
  trainedModel,
  type Lab,
  type Predictions,
  type Subset,
} from './lab.ts';
import { macro, printTrials, show, type Trial } from './report.ts';
import { check } from '../check.ts';

const CURVE_INCIDENTS = [5, 10, 20];

/** Such as SS, for both RE1-SS and RE2-SS. */
const systemOf = (subset: string): string => subset.split('-').at(-1)!;

export const subsetsIn = async (data: string): Promise<string[]> =>
  (await readdir(data)).filter((name) => /^RE\d-/.test(name));

const predictWith = (
  lab: Lab,
  subset: Subset,
  name: string,
  cases: Case[],
  modelFor: (c: Case) => TrainedModel,
): Promise<Predictions> =>
  savedPredictions(lab, `${subset.name}/${name}`, cases, (c) =>
    replay(modelFor(c), subset.recordings.get(c.name)!),
  );

/** Each case is scored by a model that saw no fault of its service or, given `groupCount`, of its group of services. */
export async function serviceTrial(lab: Lab, subset: Subset, groupCount?: number): Promise<Trial> {
  const { cases } = subset;
  const services = [...new Set(cases.map((c) => c.incident!.service))];
  const groups = groupCount ?? services.length;
  const name = `services-in-${groups}`;
  const dealt = group(cases, (c) => String(services.indexOf(c.incident!.service) % groups));
  const predictions = await predictWith(
    lab,
    subset,
    name,
    cases,
    await foldModels(lab, subset, name, dealt),
  );
  return { subset: subset.name, outcomes: outcomesFor(subset, cases, predictions) };
}

async function otherSystemsModel(lab: Lab, { name }: Subset): Promise<string> {
  const others = (await subsetsIn(lab.data)).filter((other) => systemOf(other) !== systemOf(name));
  if (new Set(others.map(systemOf)).size < 2)
    throw new Error(`${lab.data} needs subsets of two systems besides that of ${name}.`);
  return trainedModel(
    lab,
    `without-${systemOf(name)}`,
    others.map((other) => [other, resolve(lab.data, other)]),
  );
}

/** The model is given the subset's dependencies.csv, and infers the rest from each case's opening. */
async function predictAsNew(lab: Lab, subset: Subset): Promise<Predictions> {
  const model = await readModel(await otherSystemsModel(lab, subset));
  return predictWith(lab, subset, 'unseen', subset.cases, (c) =>
    forNewSystem(model, subset.recordings.get(c.name)!, {
      entryServices: [],
      calls: subset.dependencies,
    }),
  );
}

export const systemTrial = async (lab: Lab, subset: Subset): Promise<Trial> => ({
  subset: subset.name,
  outcomes: outcomesFor(subset, subset.cases, await predictAsNew(lab, subset)),
});

export function reportUnseen(title: string, trials: Trial[], leastHit1: number): void {
  printTrials(title, trials);
  const hit1 = macro(trials, 'hit1');
  check(hit1.value! >= leastHit1, `hit1 ${show(hit1)}, at least ${leastHit1}`);
}

/** The few incidents are drawn from the first repetition, and every row is scored on the others. */
export async function learningCurve(lab: Lab, subset: Subset, folds: Folds): Promise<Trial[]> {
  const [first, ...later] = group(subset.cases, repetitionOf);
  const pool = shuffler(randomLcg(0))([...first![1]]);
  const tested = later.flatMap(([, cases]) => cases);
  const outcomes = (predictions: Predictions): CaseOutcome[] =>
    outcomesFor(subset, tested, predictions);
  const parent = await otherSystemsModel(lab, subset);

  const trials: Trial[] = [
    { subset: '0, from other systems', outcomes: outcomes(await predictAsNew(lab, subset)) },
  ];
  for (const count of CURVE_INCIDENTS)
    for (const from of [undefined, parent]) {
      const way = from ? 'fine-tuned' : 'scratch';
      const links = linksTo(subset, pool.slice(0, count));
      const model = await readModel(
        await trainedModel(lab, `${subset.name}/${way}-${count}`, links, from),
      );
      const predictions = await predictWith(lab, subset, `${way}-${count}`, tested, () => model);
      trials.push({ subset: `${count}, ${way}`, outcomes: outcomes(predictions) });
    }
  const tuned = await foldModels(lab, subset, 'fine-tuned-without', new Map(later), parent);
  return [
    ...trials,
    { subset: 'all, scratch', outcomes: outcomes(folds.predictions) },
    {
      subset: 'all, fine-tuned',
      outcomes: outcomes(await predictWith(lab, subset, 'fine-tuned-all', tested, tuned)),
    },
  ];
}
