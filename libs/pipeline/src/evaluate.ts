import type { Figures, Metrics } from '@forewarn/contracts';
import { describeIncident } from '@forewarn/dataset';
import {
  averagePrecision,
  detailsOf,
  eachOnce,
  figuresOf,
  windowFiguresOf,
} from '@forewarn/evaluation';
import { MODELS } from '@forewarn/models';
import { observe, serialiseModel, signalReader, withFittedCases } from '@forewarn/scoring';
import { formatTime, rowsOf } from '@forewarn/telemetry';
import { readGraph, readMembers, readPrepared } from './artifacts.ts';
import { loadReferenceRules } from './references.ts';
import { replay, type CaseWithObservations, type CaseWithPredictions } from './replay.ts';
import type { Stage } from './stage.ts';

/** Sets the thresholds on validation cases, replays those and the test cases, and writes the model file. */
export const evaluate: Stage = {
  needs: ['preprocess', 'graph-fit', 'train'],
  reads: (config) => config,
  async run(input) {
    const { config } = input;
    const { cases, features, scoring, entryServices, dependencies, parent } =
      await readPrepared(input);
    const setting = { config, features, scoring, graph: await readGraph(input) };
    const members = await readMembers(input);
    const { strideSeconds } = features.plan;

    // Each case is seen by the one network that did not train on it.
    const unseen = cases.filter((c) => c.role !== 'train');
    const observed: CaseWithObservations[] = [];
    const planted: { windows: { risk: number; positive: boolean }[] }[] = [];
    const rules = await loadReferenceRules(setting);
    for (const [fold, weights] of members.entries()) {
      const predictor = await MODELS[config.model].load(setting, [weights]);
      const signalsOf = rules.alongside(signalReader(setting, predictor));
      const own = unseen.filter((c) => (c.fold ?? 0) === fold);
      try {
        for (const c of own) {
          input.onProgress({
            done: observed.length,
            total: unseen.length,
            message: `case ${observed.length + 1} of ${unseen.length}`,
          });
          observed.push({
            ...c,
            observations: [
              ...observe({ ...setting, entryServices, signalsOf }, rowsOf(c.timeline)),
            ],
          });
        }
        const windows = predictor.scorePlanted?.(own.filter((c) => c.role !== 'test'));
        if (windows) planted.push({ windows });
      } finally {
        predictor.dispose();
      }
    }

    const { calibration, validation, test } = replay(observed, setting);
    const protocol = { horizonSeconds: config.labels.horizonSeconds, strideSeconds };
    const references = rules.measure(observed, cases, protocol);
    const measure = (some: CaseWithPredictions[]): Figures => ({
      ...figuresOf(some, protocol),
      byWindow: windowFiguresOf(some, validation, protocol.horizonSeconds),
    });
    const metrics: Metrics = {
      validation: {
        ...measure(validation),
        plantedAuprc: averagePrecision(planted)(eachOnce(planted.length)),
        references: references.validation,
      },
      test: test.length ? { ...measure(test), references: references.test } : null,
    };
    const evaluation = {
      validation: detailsOf(validation, protocol),
      test: test.length ? detailsOf(test, protocol) : null,
      cases: cases.map(({ name, role, fold, fromSeconds, toSeconds, incident }) => ({
        name,
        role,
        fold,
        from: formatTime(fromSeconds),
        to: formatTime(toSeconds),
        incident: describeIncident(incident),
      })),
    };
    return {
      artifact: serialiseModel(
        {
          ...setting,
          entryServices,
          calls: dependencies,
          members,
          ...calibration,
          cases: withFittedCases(cases, parent?.cases ?? [], 'parent'),
        },
        { metrics, evaluation },
      ),
      summary: metrics,
    };
  },
};
