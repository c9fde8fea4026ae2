import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_SCORING } from '@forewarn/contracts';
import { loadScorer, parseModelFile, readEvaluation, serialiseModel } from '@forewarn/scoring';
import { folderWith } from '@forewarn/test/folders.ts';
import { beforeAll, describe, expect, test } from 'vitest';
import { replayCase, runPipeline } from '../src/index.ts';
import { quickConfig, simulatedDataset } from './simulated.ts';

let dataset, first;
beforeAll(async () => {
  // Enough incidents for test cases to be held out.
  dataset = await simulatedDataset({ services: 3, incidents: 30, healthy: 2 });
  first = await runPipeline(dataset, quickConfig());
});
const text = (bytes) => new TextDecoder().decode(bytes);

test('one seed gives one model, byte for byte, and another seed another', async () => {
  expect(text((await runPipeline(dataset, quickConfig())).modelFile)).toBe(text(first.modelFile));
  const [one, other] = [first, await runPipeline(dataset, quickConfig({ seed: 8 }))].map((run) =>
    parseModelFile(run.modelFile),
  );
  expect(other.members).not.toEqual(one.members);
  expect(other.cases).toEqual(one.cases);
});

/** A copy of the dataset in which the cases of one role have other values, and a new service and metric. */
function distorted(model, role) {
  const dir = folderWith();
  cpSync(dataset, dir, { recursive: true });
  for (const { name } of model.cases.filter((c) => c.role === role)) {
    const file = join(dir, name, 'metrics.csv');
    const [header, ...rows] = readFileSync(file, 'utf8').trim().split(/\r?\n/);
    const distort = (row, r) => [
      ...row.split(',').map((cell, c) => (c ? cell * (2 + ((r * c) % 7)) : cell)),
      r,
    ];
    writeFileSync(file, [`${header},stranger_threads`, ...rows.map(distort)].join('\n'));
  }
  return dir;
}

test.each(['default', 'paper'])(
  'nothing fitted under the %s preset depends on test cases',
  async (preset) => {
    const fit = async (dir) => {
      const { modelFile, metrics } = await runPipeline(dir, quickConfig({ preset }));
      const { cases, ...fitted } = parseModelFile(modelFile);
      return { cases, fitted, metrics };
    };
    const before = await fit(dataset);
    const after = await fit(distorted(before, 'test'));
    expect(after.fitted).toEqual(before.fitted);
    expect(after.metrics.validation).toEqual(before.metrics.validation);
    expect(after.metrics.test).not.toEqual(before.metrics.test);

    // Validation cases calibrate, and nothing else.
    const uncalibrated = { thresholds: null, riskModel: null };
    const { fitted } = await fit(distorted(before, 'validation'));
    expect({ ...fitted, ...uncalibrated }).toEqual({ ...before.fitted, ...uncalibrated });
  },
);

test('a small dataset is cross-validated, and a smaller one refused', async () => {
  const { modelFile, metrics } = await runPipeline(
    await simulatedDataset({ services: 3, incidents: 5, healthy: 1 }),
    quickConfig(),
  );
  expect(parseModelFile(modelFile).members).toHaveLength(3);
  expect(metrics).toMatchObject({ validation: { cases: 6 }, test: null });
  await expect(
    runPipeline(await simulatedDataset({ services: 3, incidents: 4, healthy: 1 }), quickConfig()),
  ).rejects.toThrow(/at least 5 incidents, and this dataset has 4/);
});

describe('a model file', () => {
  test.each([
    ['cut short', (file) => file.slice(0, 2000), /cut short or corrupt/],
    [
      'with one digit changed',
      (file) => file.replace('"hidden":8', '"hidden":9'),
      /checksum does not match/,
    ],
    [
      'from a newer release',
      (file) => file.replace('"formatVersion":2', '"formatVersion":3'),
      /version 3, newer .* Upgrade/,
    ],
    ['of another program', () => '{"weights":[]}', /not a Forewarn model file/],
  ])('%s is refused', (_, change, message) => {
    expect(() => parseModelFile(new TextEncoder().encode(change(text(first.modelFile))))).toThrow(
      message,
    );
  });

  test.each([
    ['lacks a number', { listed: undefined }, /scoring.ranking.listed/],
    ['has one out of range', { recentShare: 2 }, /scoring.ranking.recentShare/],
    ['has an unknown one', { releaseWeight: 1 }, /releaseWeight/],
  ])('whose scoring record %s is refused', (_, change, message) => {
    const model = parseModelFile(first.modelFile);
    Object.assign(model.scoring.ranking, change);
    expect(() => parseModelFile(serialiseModel(model))).toThrow(message);
  });

  test('that is fine-tuned hands down the numbers that its weights were learned under', async () => {
    const parent = parseModelFile(first.modelFile);
    parent.scoring.inputs.levelScale = 3;
    parent.scoring.ranking.listed = 2;
    const { modelFile } = await runPipeline(
      dataset,
      quickConfig(),
      undefined,
      serialiseModel(parent),
    );
    expect(parseModelFile(modelFile).scoring).toEqual({
      ...DEFAULT_SCORING,
      inputs: parent.scoring.inputs,
    });
  });

  test('whose weights do not fit its config is refused', async () => {
    const changed = serialiseModel({
      ...parseModelFile(first.modelFile),
      config: quickConfig({ network: { hidden: 9 } }),
    });
    await expect(loadScorer(parseModelFile(changed))).rejects.toThrow(/do not fit its config/);
  });
});

test("a cross-validated case's replay ranks its service as the evaluation did", async () => {
  const dir = await simulatedDataset({ incidents: 6, healthy: 0 });
  // Barely trained, the folds' networks rank differently.
  const config = quickConfig({
    training: { epochs: 1, windowsPerEpoch: 32 },
    features: { missingShare: 0.2 },
  });
  const { modelFile } = await runPipeline(dir, config);
  const { cases, validation } = readEvaluation(modelFile);
  expect(new Set(cases.map(({ fold }) => fold))).toEqual(new Set([0, 1, 2]));
  for (const c of cases) {
    const { predictions } = await replayCase(parseModelFile(modelFile), dir, c.name, c);
    const { ranking } = predictions.findLast(
      ({ time }) => Date.parse(time) <= Date.parse(c.incident.start) + 60_000,
    );
    const rank = ranking.findIndex(({ service }) => service === c.incident.service) + 1;
    expect(rank).toBe(validation.cases.find(({ name }) => name === c.name).rank);
  }
});
