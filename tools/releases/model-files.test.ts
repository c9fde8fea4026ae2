import { readFileSync } from 'node:fs';
import { loadScorer, openCase, parseModelFile } from '@forewarn/scoring';
import { expect, test } from 'vitest';
import { CASE_DIR, MODEL_NAMES, modelPath, RELEASE, releasedPredictions } from './fixtures.ts';

test.each(MODEL_NAMES)(
  `the %s model of ${RELEASE} gives the predictions that it gave`,
  async (name) => {
    const { model, recording } = await openCase(
      parseModelFile(readFileSync(modelPath(name))),
      CASE_DIR,
    );
    const scorer = await loadScorer(model);
    const predictions = [...scorer.score('case', recording)];
    scorer.dispose();
    expect(predictions).toEqual(releasedPredictions(name));
    expect(predictions.some(({ evidence }) => evidence?.signals.length)).toBe(true);
  },
);
