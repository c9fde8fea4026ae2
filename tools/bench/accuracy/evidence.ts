// Whether evidence is the model's own reason. Signals are taken out of the telemetry, which then
// goes through the whole feature path again: not the way that the evidence was found.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Case } from '@forewarn/dataset';
import { percentileInterval, resamplesOf } from '@forewarn/evaluation';
import { channelKey } from '@forewarn/features';
import type { TrainedModel } from '@forewarn/scoring';
import { sliceRecording, type Recording, type Series, type SeriesKey } from '@forewarn/telemetry';
import { bisectLeft, mean, shuffler, sum } from 'd3-array';
import { randomLcg } from 'd3-random';
import { formatFigure, formatTable } from '@forewarn/cli';
import type { Folds } from './folds.ts';
import { replay, type Lab, type Subset } from './lab.ts';
import { show, type Estimate } from './report.ts';
import { check } from '../check.ts';
import { once } from '../saved.ts';

const AFTER_START_SECONDS = 60;
/** More than a baseline and a window. */
const HISTORY_SECONDS = 900;

/** How far the suspect's score fell in each case that had an alarm with evidence. */
export interface Removals {
  subset: string;
  falls: { evidence: number; others: number }[];
}

/** From the fault's start, these series play their healthy past backwards. */
function without(recording: Recording, removed: Series[], startSeconds: number): Recording {
  const start = bisectLeft(recording.times, startSeconds);
  const healed = (series: Series): Series => ({
    ...series,
    values: series.values.map((value, row) =>
      row < start ? value : series.values[2 * start - 1 - row]!,
    ),
  });
  return {
    ...recording,
    series: recording.series.map((s) => (removed.includes(s) ? healed(s) : s)),
  };
}

async function fallsOf(
  model: TrainedModel,
  { incident }: Case,
  whole: Recording,
  random: () => number,
): Promise<Removals['falls']> {
  const { startSeconds } = incident!;
  const recording = sliceRecording(
    whole,
    startSeconds - HISTORY_SECONDS,
    startSeconds + AFTER_START_SECONDS + 1,
  );
  const { evidence, ranking } = (await replay(model, recording, true)).at(-1)!;
  if (!evidence?.signals.length) return [];
  const suspect = ranking[0]!;
  const isShown = (series: SeriesKey): boolean =>
    evidence.signals.some(
      (s) => s.service === series.service && channelKey(s) === channelKey(series),
    );
  const used = new Set(model.features.channels.map(channelKey));
  const shown = recording.series.filter(isShown);
  // The suspect's own series come first, since another service's would be too easy to beat.
  const others = shuffler(random)(
    recording.series.filter((s) => used.has(channelKey(s)) && !isShown(s)),
  )
    .toSorted(
      (a, b) => Number(b.service === suspect.service) - Number(a.service === suspect.service),
    )
    .slice(0, shown.length);
  const fall = async (removed: Series[]): Promise<number> => {
    const { ranking: after } = (await replay(model, without(recording, removed, startSeconds))).at(
      -1,
    )!;
    // A service that is no longer listed scores at most as much as the last that is.
    return (
      suspect.score - (after.find((r) => r.service === suspect.service) ?? after.at(-1)!).score
    );
  };
  return [{ evidence: await fall(shown), others: await fall(others) }];
}

export async function removalTrial(lab: Lab, subset: Subset, folds: Folds): Promise<Removals> {
  const file = await once(join(lab.out, subset.name, 'removals.json'), async (draft) => {
    const random = randomLcg(0);
    const falls = [];
    for (const c of subset.cases)
      falls.push(...(await fallsOf(folds.modelFor(c), c, subset.recordings.get(c.name)!, random)));
    await writeFile(draft, JSON.stringify(falls));
  });
  return { subset: subset.name, falls: JSON.parse(await readFile(file, 'utf8')) };
}

function meanDifference(falls: Removals['falls']): Estimate {
  const differences = falls.map(({ evidence, others }) => evidence - others);
  const resampled = resamplesOf(falls.length).map((counts) =>
    falls.length ? sum(differences, (value, i) => value * counts[i]!) / falls.length : null,
  );
  return { value: mean(differences) ?? null, interval: percentileInterval(resampled) };
}

export function reportRemovals(trials: Removals[]): void {
  const all = trials.flatMap((trial) => trial.falls);
  const rows = [...trials, { subset: 'all', falls: all }].map(({ subset, falls }) => [
    subset,
    falls.length,
    formatFigure(mean(falls, (f) => f.evidence) ?? null),
    formatFigure(mean(falls, (f) => f.others) ?? null),
    show(meanDifference(falls)),
    formatFigure(mean(falls, (f) => Number(f.evidence > f.others)) ?? null),
  ]);
  const header = [
    '',
    'cases',
    'without the evidence',
    'without as many others',
    'difference',
    'share larger',
  ];
  console.log(`\nThe fall of the suspect's score\n${formatTable(header, rows)}`);
  check(
    (meanDifference(all).interval?.[0] ?? 0) > 0,
    'removing the evidence lowers the score more than removing as many other signals',
  );
}
