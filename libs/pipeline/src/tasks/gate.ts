import { isDeepStrictEqual } from 'node:util';
import type { Figures, GateReplay } from '@forewarn/contracts';
import { isForFitting, type Case, type Dataset } from '@forewarn/dataset';
import { figuresOf, replayedCase } from '@forewarn/evaluation';
import {
  forNewSystem,
  forSystem,
  loadScorer,
  recognise,
  type TrainedModel,
} from '@forewarn/scoring';
import { preprocess } from '../preprocess.ts';
import { readCasesFor, type Task } from './task.ts';

/**
 * A fingerprint finds a case under any name, but changes if the case gains rows or logs. Within one
 * dataset, its name finds it then.
 */
function unseenBy(model: TrainedModel, cases: Case[], byName: boolean): Map<string, Case> {
  const fitted = model.cases.filter(isForFitting);
  const fingerprints = new Set(fitted.map((c) => c.fingerprint));
  const names = new Set(byName ? fitted.map((c) => c.name) : []);
  const unseen = cases.filter((c) => !fingerprints.has(c.fingerprint) && !names.has(c.name));
  return new Map(unseen.map((c) => [c.name, c]));
}

function modelFor(model: TrainedModel, c: Case, { systems }: Dataset): TrainedModel {
  if (model.features.systems.some(({ name }) => name === c.system))
    return forSystem(model, c.system);
  const { entry, dependencies } = systems.find(({ name }) => name === c.system)!;
  return (
    recognise(model, c.recording) ??
    forNewSystem(model, c.recording, { entryServices: entry.services, calls: dependencies })
  );
}

/**
 * Replays `candidate` and `production` on the cases that neither was fitted on. Both are judged by
 * production's labels, so that a candidate cannot pass by changing what counts as a failure.
 */
export const gate: Task = async ({ models, datasetDirs, sameSource = [], onProgress }) => {
  const [candidate, production] = [models.candidate!, models.production!];
  const read = async (model: TrainedModel): Promise<Dataset> =>
    readCasesFor(model, datasetDirs.labelled!, onProgress);
  // A fingerprint is of a case as it was read, so each model looks for its own in its own reading.
  const readAlike = isDeepStrictEqual(
    preprocess.reads(candidate.config),
    preprocess.reads(production.config),
  );
  const labelled = await read(production);
  const forProduction = unseenBy(production, labelled.cases, sameSource.includes('production'));
  const forCandidate = unseenBy(
    candidate,
    (readAlike ? labelled : await read(candidate)).cases,
    sameSource.includes('candidate'),
  );
  const cases = [...forProduction.values()].filter((c) => forCandidate.has(c.name));

  let done = 0;
  const total = 2 * cases.length;
  async function measure(model: TrainedModel, readings: Map<string, Case>): Promise<Figures> {
    const replayed = [];
    for (const c of cases) {
      onProgress({ done, total, message: `replay ${++done} of ${total}` });
      const own = readings.get(c.name)!;
      const scorer = await loadScorer(modelFor(model, own, labelled), { evidence: false });
      replayed.push(replayedCase(c, scorer.score(c.name, own.recording)));
      scorer.dispose();
    }
    const { horizonSeconds } = production.config.labels;
    return figuresOf(replayed, {
      horizonSeconds,
      strideSeconds: model.features.plan.strideSeconds,
    });
  }

  const summary: GateReplay = {
    cases: cases.length,
    incidents: cases.filter((c) => c.incident).length,
    figures: cases.length
      ? {
          candidate: await measure(candidate, forCandidate),
          production: await measure(production, forProduction),
        }
      : null,
  };
  const report = { ...summary, caseNames: cases.map((c) => c.name) };
  return { artifact: new TextEncoder().encode(JSON.stringify(report)), summary };
};
