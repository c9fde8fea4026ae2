import type { Figures, Metrics } from '@forewarn/contracts';
import { describeIncident } from '@forewarn/dataset';
import {
  averagePrecision,
  detailsOf,
  eachOnce,
  figuresOf,
  windowFiguresOf,
} from '@forewarn/evaluation';
import { serialiseModel, withFittedCases } from '@forewarn/scoring';
import { formatTime } from '@forewarn/telemetry';
import { readGraph, readMembers, readPrepared } from './artifacts.ts';
import { replayHeldOut } from './held-out.ts';
import { measureReferences } from './references.ts';
import type { CaseWithPredictions } from './replay.ts';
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
    const { strideSeconds } = features.plan;

    const { observed, planted, sensitivity, calibration, validation, test, members, keptParent } =
      await replayHeldOut(await readMembers(input), {
        cases,
        setting: { ...setting, entryServices },
        parent,
        threads: input.threads,
        onProgress: input.onProgress,
      });

    const protocol = { horizonSeconds: config.labels.horizonSeconds, strideSeconds };
    const references =
      keptParent === 'no healthy time'
        ? undefined
        : measureReferences(observed, { validation, test }, cases, setting, protocol);
    const measure = (some: CaseWithPredictions[]): Figures => ({
      ...figuresOf(some, protocol),
      byWindow: windowFiguresOf(some, validation, protocol.horizonSeconds),
    });
    const metrics: Metrics = {
      validation: {
        ...measure(validation),
        plantedAuprc: averagePrecision(planted)(eachOnce(planted.length)),
        references: references?.validation,
      },
      test: test.length ? { ...measure(test), references: references?.test } : null,
    };
    const evaluation = {
      validation: detailsOf(validation, protocol),
      test: test.length ? detailsOf(test, protocol) : null,
      sensitivity,
      ...(keptParent && { keptParent }),
      cases: cases.map(({ name, role, fold, fromSeconds, toSeconds, history, incident }) => ({
        name,
        role,
        fold,
        from: formatTime(history?.untilSeconds ?? fromSeconds),
        to: formatTime(toSeconds),
        history: history?.periods,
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
