import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadScorer, parseModelFile } from '@forewarn/scoring';
import { writeCase } from '@forewarn/simulator';
import { folderWith } from '@forewarn/test/folders.ts';
import Papa from 'papaparse';
import { beforeAll, describe, expect, test } from 'vitest';
import { runPipeline } from '../src/index.ts';
import { quickConfig, simulatedDataset } from './simulated.ts';

const recorded = { modalities: ['metrics', 'logs', 'traces'], stepSeconds: 5 };
const latent = { ...recorded, buildUpSeconds: [90, 120] };
const seconds = (prediction) => Date.parse(prediction.time) / 1000;
const alarmed = ({ state }) => state === 'warning' || state === 'critical';

function copyOf(dir) {
  const copy = folderWith();
  cpSync(dir, copy, { recursive: true });
  return copy;
}
function rewrite(file, change) {
  const { data } = Papa.parse(readFileSync(file, 'utf8'), { header: true, skipEmptyLines: true });
  writeFileSync(file, Papa.unparse(change(data)));
}
async function trained(dir, settings) {
  const { modelFile } = await runPipeline(dir, quickConfig(settings));
  const model = parseModelFile(modelFile);
  const scorer = await loadScorer(model);
  const score = async (path) => [...scorer.score(path, (await scorer.read(path)).recording)];
  return { modelFile, model, score };
}
async function unseen(kind, options) {
  const dir = folderWith();
  const fault = { service: 'payment', kind, harmful: true };
  return { dir, ...(await writeCase(dir, { seed: 5, ...latent, fault, ...options })) };
}

/** Enough short cases for some to be held out. */
const shortCases = {
  ...latent,
  faults: ['log-only', 'trace-only'],
  incidents: 30,
  healthy: 2,
  beforeFaultSeconds: [180, 200],
  afterFaultSeconds: [195, 200],
};

let dataset;
beforeAll(async () => {
  dataset = await simulatedDataset(shortCases);
  rmSync(join(dataset, 'dependencies.csv'));
  writeFileSync(join(dataset, 'dataset.yaml'), 'aliases:\n  pay: payment\n');
});

describe('a model of all three modalities', () => {
  const learning = { training: { epochs: 4, windowsPerEpoch: 1200, learningRate: 0.01 } };
  let all, metricsOnly, incident;
  beforeAll(async () => {
    all = await trained(dataset, learning);
    metricsOnly = await trained(dataset, { ...learning, features: { modalities: 'metrics' } });
    incident = await unseen('log-only');
  });
  /** No metric changes until the build-up of at least 90 s is over. */
  const duringBuildUp = async ({ score }, { dir, startSeconds }) =>
    (await score(dir)).filter((p) => seconds(p) > startSeconds && seconds(p) < startSeconds + 85);

  test.each(['log-only', 'trace-only'])(
    'warns of a %s fault that a model of metrics misses',
    async (kind) => {
      const fault = await unseen(kind);
      expect(
        (await all.score(fault.dir)).filter((p) => seconds(p) <= fault.startSeconds).some(alarmed),
      ).toBe(false);
      expect((await duringBuildUp(all, fault)).find(alarmed).ranking[0].service).toBe('payment');
      expect((await duringBuildUp(metricsOnly, fault)).some(alarmed)).toBe(false);
    },
  );

  test('has the calls that the traces show, and no log text', () => {
    const calls = all.model.graph.edges.filter((e) => e.source === 'dependency');
    expect(calls.map((e) => `${e.from}>${e.to}`)).toContain('checkout>payment');
    expect(all.model.features.usualTemplates.length).toBeGreaterThan(2);
    expect(new TextDecoder().decode(all.modelFile)).not.toMatch(/\b(refreshed|served)\b/);
  });

  test("reads a case with its own dataset's aliases", async () => {
    const dir = copyOf(incident.dir);
    rewrite(join(dir, 'logs.csv'), (rows) =>
      rows.map((r) => ({ ...r, container_name: r.container_name.replace('payment', 'pay') })),
    );
    expect(await all.score(dir)).toEqual(await all.score(incident.dir));
  });

  test.each(['metrics', 'traces'])(
    'still warns of what the logs show without %s',
    async (modality) => {
      const dir = copyOf(incident.dir);
      rmSync(join(dir, `${modality}.csv`));
      expect(
        (await duringBuildUp(all, { ...incident, dir })).findLast(alarmed).ranking[0].service,
      ).toBe('payment');
    },
  );

  test.each([1, 15])(
    'predicts the same when later rows, lines and spans are cut off, at a %i s step',
    async (stepSeconds) => {
      // The slow fault makes parents that end long after their children, across a cut.
      const { dir: whole, startSeconds } = await unseen('growing-delay', { stepSeconds });
      const predictions = await all.score(whole);
      expect(new Set(predictions.map((p) => p.risk)).size).toBeGreaterThan(10);
      for (const until of [-270, -61, 33, 120, 150, 181].map((offset) => startSeconds + offset)) {
        const dir = copyOf(whole);
        const keep = (name, timeOf) =>
          rewrite(join(dir, name), (rows) => rows.filter((r) => timeOf(r) <= until));
        keep('metrics.csv', (r) => Number(r.time));
        keep('logs.csv', (r) => r.timestamp / 1e9);
        keep('traces.csv', (r) => (Number(r.startTime) + Number(r.duration)) / 1e6);
        const early = (await all.score(dir)).filter((p) => seconds(p) <= until);
        expect(seconds(early.at(-1))).toBeGreaterThan(until - 10);
        expect(early).toEqual(predictions.slice(0, early.length));
      }
    },
  );
});

test('log templates and traced calls are fitted on training cases only', async () => {
  const briefly = { training: { epochs: 1, windowsPerEpoch: 32 } };
  const small = await simulatedDataset({
    ...shortCases,
    services: 3,
    tracesPerSecond: 0.2,
  });
  rmSync(join(small, 'dependencies.csv'));
  const { model } = await trained(small, briefly);
  const { callee } = model.calls[0];
  async function fittedWithStrangersIn(isChanged) {
    const dir = copyOf(small);
    for (const { name } of model.cases.filter(isChanged)) {
      rewrite(join(dir, name, 'logs.csv'), (rows) =>
        rows.map((r) => ({ ...r, message: `odd ${r.message}` })),
      );
      rewrite(join(dir, name, 'traces.csv'), (rows) =>
        rows.map((r) => ({ ...r, serviceName: r.serviceName.replace(callee, 'fax') })),
      );
    }
    return (await trained(dir, briefly)).model;
  }
  const held = await fittedWithStrangersIn((c) => c.role !== 'train');
  expect([held.features, held.graph, held.members]).toEqual([
    model.features,
    model.graph,
    model.members,
  ]);
  const first = model.cases.find((c) => c.role === 'train');
  const seen = await fittedWithStrangersIn((c) => c === first);
  expect(seen.features.usualTemplates).not.toEqual(model.features.usualTemplates);
  expect(seen.graph.edges.some((e) => e.source === 'dependency' && e.to === 'fax')).toBe(true);
});

test.each([1, 60, 300])(
  'a %i s step trains and scores with the default windows',
  async (stepSeconds) => {
    const lasting = (rows) => [rows * Math.max(5, stepSeconds), rows * Math.max(5, stepSeconds)];
    const timing = {
      stepSeconds,
      services: 3,
      beforeFaultSeconds: lasting(30),
      afterFaultSeconds: lasting(20),
      buildUpSeconds: lasting(4),
    };
    const dir = await simulatedDataset({ ...timing, incidents: 5, healthy: 0 });
    const { model, score } = await trained(dir, { training: { epochs: 1, windowsPerEpoch: 32 } });
    expect(model.features.plan.stepSeconds).toBe(Math.max(5, stepSeconds));
    expect((await score(join(dir, 'case-001'))).at(-1).ranking).toHaveLength(3);
  },
);
