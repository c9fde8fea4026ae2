import { expect, test } from 'vitest';
import { resolveConfig } from '../src/index.ts';

test("the paper preset has Table 2's settings, and a key given beside it wins", () => {
  const config = resolveConfig({ preset: 'paper', network: { hidden: 16 }, training: null });
  expect(config.window.seconds / config.window.stepSeconds).toBe(24);
  expect(config.window.strideSeconds / config.window.stepSeconds).toBe(6);
  expect(config).toMatchObject({
    seed: 7,
    graph: { topK: 2 },
    features: { budget: 180 },
    network: { hidden: 16, temporalLayers: 3, graphLayers: 2, dropout: 0.12 },
    training: { epochs: 20, batchSize: 32 },
    split: { test: 0.3 },
  });
});

test('a resolved config resolves to itself', () => {
  const config = resolveConfig({ preset: 'paper', labels: { entryService: 'Web' } });
  expect(config.labels.entryService).toEqual(['web']);
  expect(resolveConfig(config)).toEqual(config);
});

test.each([
  [{ training: { epoch: 3 } }, 'unknown key "training.epoch"'],
  [JSON.parse('{"__proto__": {"seed": 1}}'), 'unknown key "__proto__"'],
  [{ network: { hidden: 0 } }, 'network.hidden: '],
  [{ window: { seconds: 5000 } }, 'at most 256'],
  [[], 'expected object'],
])('%j is refused', (input, message) => expect(() => resolveConfig(input)).toThrow(message));
