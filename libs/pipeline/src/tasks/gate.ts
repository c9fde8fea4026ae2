import type { GateReplay, Prediction } from '@forewarn/contracts';
import { hasFailure, healthyPart } from '@forewarn/dataset';
import {
  outcomesOf,
  pairedScores,
  pairedSensitivity,
  planPlantings,
  plantedFaultSeconds,
  replayedCase,
  replayPlanting,
  type CaseOutcome,
  type Delays,
  type Pair,
  type PlantingTiming,
} from '@forewarn/evaluation';
import { atStep, gridSecondsOf } from '@forewarn/features';
import {
  forNewSystem,
  forSystem,
  initialStreamState,
  loadScorer,
  recognise,
  type Scorer,
  type StreamState,
  type TrainedModel,
} from '@forewarn/scoring';
import { countRareLines, rowsOf, toTimeline, type Recording } from '@forewarn/telemetry';
import { max, sum } from 'd3-array';
import { plantingTiming } from '../planted.ts';
import { findGateCases, type GateCase } from './gate-cases.ts';
import type { Task } from './task.ts';

/** Fewer real failures than this say too little about what a model can detect. */
const ENOUGH_FAILURES = 5;
const ROLES = ['candidate', 'production'] as const;

function modelFor(trained: TrainedModel, c: GateCase, role: keyof Pair<unknown>): TrainedModel {
  const { name, entry, dependencies } = c.system;
  const { recording } = c[role];
  const model = atStep(trained, gridSecondsOf(recording));
  if (model.features.systems.some((system) => system.name === name)) return forSystem(model, name);
  return (
    recognise(model, recording) ??
    forNewSystem(model, recording, { entryServices: entry.services, calls: dependencies })
  );
}

/** Predicts from `startSeconds` on, for recordings that are the same until then. That part is scored once. */
function scoringFrom(
  startSeconds: number,
  { features }: TrainedModel,
  scorer: Scorer,
): (recording: Recording) => Iterable<Prediction> {
  let saved: StreamState | undefined;
  return (recording) => {
    const counted = countRareLines(recording, new Set(features.usualTemplates));
    const rows = [...rowsOf(toTimeline(counted, features.plan.stepSeconds))];
    const before = rows.filter((row) => row.timeSeconds < startSeconds);
    if (!saved) Array.from(scorer.step((saved = initialStreamState()), before, recording.calls));
    return scorer.step(structuredClone(saved), rows.slice(before.length), recording.calls);
  };
}

/**
 * Replays `candidate` and `production` on the cases that neither was fitted on. Both are judged by
 * production's labels, so that a candidate cannot pass by changing what counts as a failure.
 */
export const gate: Task = async (input) => {
  const models = { candidate: input.models.candidate!, production: input.models.production! };
  const { otherSystem, cases } = await findGateCases(models, input);
  const labelled = cases.map((c) => c.production);
  const both = Object.values(models);
  /** Long enough for both models, at these steps. */
  function timingAt(steps: number[]): PlantingTiming {
    const each = both.flatMap((model) => steps.map((step) => plantingTiming(model, step)));
    return {
      strideSeconds: max(each, (own) => own.strideSeconds)!,
      warmUpSeconds: max(each, (own) => own.warmUpSeconds)!,
    };
  }
  const steps = labelled.map((c) => gridSecondsOf(c.recording));
  const timing = timingAt([0, ...steps]);
  const needsPlanting = labelled.filter(hasFailure).length < ENOUGH_FAILURES;
  const plantings = needsPlanting
    ? planPlantings(
        labelled.map(healthyPart),
        steps.map((step) => timingAt([step])),
      )
    : [];

  const outcomes: Pair<CaseOutcome[]> = { candidate: [], production: [] };
  const delays: Pair<Delays[]> = { candidate: [], production: [] };
  let done = 0;
  const total = ROLES.length * (cases.length + plantings.length);
  const report = (): void =>
    input.onProgress({ done, total, message: `replay ${++done} of ${total}` });
  for (const role of ROLES) {
    for (const [index, c] of cases.entries()) {
      const { name, recording } = c[role];
      const model = modelFor(models[role], c, role);
      const protocol = {
        horizonSeconds: models.production.config.labels.horizonSeconds,
        strideSeconds: model.features.plan.strideSeconds,
      };
      const scorer = await loadScorer(model, { evidence: false });
      try {
        report();
        const replayed = replayedCase(c.production, scorer.score(name, recording));
        outcomes[role].push(...outcomesOf([replayed], protocol));
        for (const [i, planting] of plantings.entries()) {
          if (planting.index !== index) continue;
          report();
          const score = scoringFrom(planting.startSeconds, model, scorer);
          delays[role][i] = replayPlanting(recording, planting, score);
        }
      } finally {
        scorer.dispose();
      }
    }
  }

  const tried = delays.candidate.flatMap((each) => each ?? []);
  const summary: GateReplay = {
    otherSystem,
    sources: [...new Set(cases.map((c) => c.source))],
    cases: cases.length,
    incidents: labelled.filter((c) => c.incident).length,
    healthyHours: sum(outcomes.production, (o) => o.healthyHours),
    figures: cases.length ? pairedScores(outcomes) : {},
    planted:
      cases.length && needsPlanting
        ? {
            neededSeconds: timing.warmUpSeconds + plantedFaultSeconds(timing),
            tried: tried.length,
            warned: tried.filter((delay) => delay !== null).length,
            figures: pairedSensitivity(plantings, delays, timing),
          }
        : null,
  };
  const details = { ...summary, caseNames: labelled.map((c) => c.name), plantings, delays };
  return { artifact: new TextEncoder().encode(JSON.stringify(details)), summary };
};
