import { beforeAll, expect, test } from 'vitest';
import { readGraph, readMembers, readPrepared } from '../src/artifacts.ts';
import { STAGES } from '../src/index.ts';
import { quickConfig, simulatedDataset } from './simulated.ts';

const PAPER = {
  preset: 'paper',
  window: { minSamples: 6 },
  features: { budget: 30 },
  training: { epochs: 1 },
  split: { folds: 2 },
};
let dataset, prepared;

/** Runs stages on top of `outputs`, and returns what the next would be given. */
async function run(stages, settings = {}, outputs = { ...prepared.outputs }) {
  const input: any = {
    config: quickConfig({ ...PAPER, ...settings }),
    datasetDir: async () => dataset,
    artifact: async (stage) => outputs[stage].artifact,
    onProgress() {},
    outputs,
  };
  for (const stage of stages) outputs[stage] = await STAGES[stage].run(input);
  return input;
}

beforeAll(async () => {
  dataset = await simulatedDataset({
    incidents: 5,
    healthy: 0,
    modalities: ['metrics', 'traces'],
    tracesPerSecond: 0.2,
  });
  prepared = await run(['preprocess'], {}, {});
});

test('each graph variant has its own edges, and traces are held against the fitted ones', async () => {
  const fit = async (variant) => {
    const input = await run(['graph-fit'], { graph: { variant } });
    return { ...(await readGraph(input)), ...input.outputs['graph-fit'].summary };
  };
  const hybrid = await fit('hybrid');
  expect(hybrid.traceSupport.supported).toBeGreaterThan(0);
  expect(await fit('dependency')).toMatchObject({
    dependencyEdges: hybrid.dependencyEdges,
    correlationEdges: 0,
    traceSupport: null,
  });
  expect(await fit('correlation')).toMatchObject({
    dependencyEdges: 0,
    correlationEdges: 16,
    traceSupport: hybrid.traceSupport,
  });
  expect((await fit('lagged')).edges).not.toEqual(hybrid.edges);
});

test('the learned graph trains its mix', async () => {
  const [weights] = await readMembers(
    await run(['graph-fit', 'train'], { graph: { variant: 'learned' } }),
  );
  const [known, fitted] = weights!['graph.mix']!.values;
  expect(Math.abs(known! - fitted!)).toBeGreaterThan(1e-4);
});

test('a modality kept alone has the features and labels that it had among the others', async () => {
  const keep = (keepModalities) =>
    run(['preprocess'], { features: { ...PAPER.features, keepModalities } });
  const [all, traces] = [await readPrepared(prepared), await readPrepared(await keep('traces'))];
  const share = all.features.global!.filter(({ modality }) => modality === 'traces');
  expect(share.length).toBeGreaterThan(0);
  expect(traces.features.global).toEqual(share);
  expect(traces.cases.map((c) => c.incident)).toEqual(all.cases.map((c) => c.incident));
  await expect(keep('logs')).rejects.toThrow(/leaves nothing to learn from/);
});
