// The fold models again, on cases that have lost their start or some of their values.
import { dropValues, type Case } from '@forewarn/dataset';
import { sliceRecording } from '@forewarn/telemetry';
import { randomLcg } from 'd3-random';
import type { Folds } from './folds.ts';
import { outcomesFor, replay, savedPredictions, type Lab, type Subset } from './lab.ts';
import { HEADLINE, macro, printTrials, type Trial } from './report.ts';
import { check } from '../check.ts';

/** The warm-up, and a minute of healthy readings. */
const KEPT_HEALTHY_SECONDS = 180;
/** Crops are multiples of this, so that both runs are read at the same times. */
const READING_SECONDS = 5;

/** The uncropped predictions are read over the cropped span too, since that changes the base rate. */
export async function cropTrial(lab: Lab, subset: Subset, folds: Folds): Promise<Trial> {
  const random = randomLcg(0);
  const cropped = subset.cases.map((c): Case => {
    const first = c.recording.times[0]!;
    const spareSeconds = Math.max(0, c.incident!.startSeconds - first - KEPT_HEALTHY_SECONDS);
    const seconds = READING_SECONDS * Math.floor((random() * spareSeconds) / READING_SECONDS);
    return { ...c, recording: sliceRecording(c.recording, first + seconds, Infinity) };
  });
  const predictions = await savedPredictions(lab, `${subset.name}/cropped`, cropped, (c) =>
    replay(
      folds.modelFor(c),
      sliceRecording(subset.recordings.get(c.name)!, c.recording.times[0]!, Infinity),
    ),
  );
  return {
    subset: subset.name,
    outcomes: outcomesFor(subset, cropped, predictions),
    reference: outcomesFor(subset, cropped, folds.predictions),
  };
}

export function reportCrops(trials: Trial[]): void {
  printTrials('With the start of each case cropped at random', trials, 'uncropped');
  const moved = HEADLINE.filter((name) => {
    const { value } = macro(trials, name);
    const [low, high] = macro(trials, name, 'reference').interval ?? [];
    // The ends of an interval are rounded to three digits.
    const rounded = Number(value?.toPrecision(3));
    return rounded < low! || rounded > high!;
  });
  check(
    moved.length === 0,
    `cropping keeps each figure within its interval${moved.map((name) => `; not ${name}`).join('')}`,
  );
}

export async function missingTrial(
  lab: Lab,
  subset: Subset,
  folds: Folds,
  share: number,
): Promise<Trial> {
  const { name, cases } = subset;
  const predictions = await savedPredictions(lab, `${name}/missing-${share}`, cases, (c) => {
    const model = folds.modelFor(c);
    const { stepSeconds } = model.features.plan;
    return replay(
      model,
      dropValues(subset.recordings.get(c.name)!, share, stepSeconds, cases.indexOf(c)),
    );
  });
  return {
    subset: name,
    outcomes: outcomesFor(subset, cases, predictions),
    reference: outcomesFor(subset, cases, folds.predictions),
  };
}
