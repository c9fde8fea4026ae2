import { useBackend } from '@forewarn/kernels';
import * as tf from '@tensorflow/tfjs';
import { randomLcg } from 'd3-random';
import fc from 'fast-check';
import { beforeEach, describe, expect, test } from 'vitest';
import { initialWeights, Network, weightShapes } from '../src/ltfp/network.ts';
import { Adam, initialAdamState } from '../src/optimiser.ts';
import { readWeights } from '../src/variables.ts';

const SHAPE = {
  inputWidths: { metrics: 7, logs: 3 },
  hidden: 12,
  temporalLayers: 3,
  graphLayers: 2,
};
const DROPOUT = { rate: 0.2, seed: 5 };
const OFF = { rate: 0, seed: 0 };

/** A window is a list of nodes, each with its inputs and its edges within the window. */
function randomWindow(shape, samples, services, seed) {
  const random = randomLcg(seed);
  return Array.from({ length: services }, (_, node) => ({
    inputs: Object.fromEntries(
      Object.entries<number>(shape.inputWidths)
        .filter((_, i) => i === 0 || random() < 0.6)
        .map(([modality, width]) => [
          modality,
          Array.from({ length: samples * width }, () => 4 * random() - 2),
        ]),
    ),
    edges: Array.from({ length: services }, (_, source) => ({
      source,
      weight: 1 - random(),
    })).filter(({ source }) => source === node || random() < 0.4),
  }));
}

function offsets(lists) {
  let total = 0;
  return Int32Array.of(0, ...lists.map((list) => (total += list.length)));
}

function pack(shape, samples, windows) {
  const windowOffsets = offsets(windows);
  const nodes = windows.flat();
  const inputs = Object.entries<number>(shape.inputWidths)
    .filter(([modality]) => nodes.some((node) => node.inputs[modality]))
    .map(([modality, width]) => [
      modality,
      {
        values: Float32Array.from(
          nodes.flatMap((node) => node.inputs[modality] ?? Array(samples * width).fill(NaN)),
        ),
        present: Uint8Array.from(nodes, (node: any) => (node.inputs[modality] ? 1 : 0)),
      },
    ]);
  return {
    samples,
    windowOffsets,
    inputs: Object.fromEntries(inputs),
    edgeOffsets: offsets(nodes.map((node) => node.edges)),
    edgeSources: Int32Array.from(
      windows.flatMap((window, w) =>
        window.flatMap((node) => node.edges.map(({ source }) => source + windowOffsets[w])),
      ),
    ),
    edgeWeights: Float32Array.from(nodes.flatMap((node) => node.edges.map(({ weight }) => weight))),
  };
}

function randomBatch(shape, samples, services, seed = 1) {
  return pack(
    shape,
    samples,
    services.map((count, w) => randomWindow(shape, samples, count, seed + w)),
  );
}

/** Half the squared distance from fixed targets. */
function squaredError(logits) {
  const gradient = {
    failure: logits.failure.map((x, i) => x - Math.cos(i)),
    responsibility: logits.responsibility.map((x, i) => x - Math.sin(i)),
  };
  const errors = [...gradient.failure, ...gradient.responsibility];
  return { value: errors.reduce((total, error) => total + error ** 2 / 2, 0), gradient };
}

function using(shape, weights, work) {
  const network = new Network(shape, weights, 1);
  try {
    return work(network);
  } finally {
    network.dispose();
  }
}

function gradientsOf(network, batch, loss, dropout) {
  let gradients;
  network.learn(batch, loss, dropout, (variables, tensors) => {
    gradients = readWeights(new Map([...variables.keys()].map((name, i) => [name, tensors[i]])));
  });
  return { gradients };
}

function expectClose(actual, expected, name) {
  expect(actual.length, name).toBe(expected.length);
  const scale = expected.reduce((most, x) => Math.max(most, Math.abs(x)), 0.05);
  const error = expected.reduce((most, x, i) => Math.max(most, Math.abs(x - actual[i])), 0);
  expect(error / scale, name).toBeLessThan(1e-3);
}

function train(seed, steps) {
  const weights = initialWeights(SHAPE, seed);
  const adam = new Adam(initialAdamState(weights));
  const batch = randomBatch(SHAPE, 6, [3, 5]);
  return using(SHAPE, weights, (network) => {
    const losses = Array.from({ length: steps }, (_, step) =>
      network.learn(batch, squaredError, { rate: 0.1, seed: step }, (variables, gradients) =>
        adam.step(variables, gradients, 0.01),
      ),
    );
    adam.dispose();
    return { losses, weights: network.weights() };
  });
}

async function expectBackendsAgree(shape, batch, seed) {
  const results = [];
  for (const backend of ['wasm', 'cpu'] as const) {
    await useBackend(backend);
    results.push(
      using(shape, initialWeights(shape, seed), (network) => ({
        ...network.predict(batch),
        ...gradientsOf(network, batch, squaredError, DROPOUT),
      })),
    );
  }
  const [fused, stock] = results;
  expectClose(fused.failure, stock.failure, 'failure');
  expectClose(fused.responsibility, stock.responsibility, 'responsibility');
  for (const name of Object.keys(weightShapes(shape)))
    expectClose(fused.gradients[name].values, stock.gradients[name].values, name);
}

const width = fc.integer({ min: 1, max: 12 });
const scenario = fc.record({
  shape: fc.record({
    inputWidths: fc.record(
      { metrics: width, logs: width, traces: width },
      { requiredKeys: ['metrics'] },
    ),
    hidden: fc.integer({ min: 3, max: 41 }),
    temporalLayers: fc.integer({ min: 1, max: 4 }),
    graphLayers: fc.integer({ min: 0, max: 3 }),
  }),
  samples: fc.integer({ min: 1, max: 13 }),
  services: fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 1, maxLength: 4 }),
  seed: fc.nat(1e6),
});

test('the fused and stock networks agree on logits and gradients', async () => {
  await fc.assert(
    fc.asyncProperty(scenario, ({ shape, samples, services, seed }) =>
      expectBackendsAgree(shape, randomBatch(shape, samples, services, seed), seed),
    ),
    { seed: 1, numRuns: 15 },
  );
});

test.each([
  { hidden: 2, width: 1, samples: 1, temporalLayers: 1, graphLayers: 0 },
  { hidden: 256, width: 800, samples: 2, temporalLayers: 2, graphLayers: 1 },
  { hidden: 5, width: 2, samples: 256, temporalLayers: 8, graphLayers: 8 },
])('they agree at the limits: %o', async ({ width, samples, ...sizes }) => {
  const shape = { inputWidths: { metrics: width }, ...sizes };
  await expectBackendsAgree(shape, randomBatch(shape, samples, [2]), 3);
});

describe.each(['wasm', 'cpu'] as const)('on %s', (backend) => {
  beforeEach(() => useBackend(backend));

  test("a window's logits do not depend on its batch, to the bit", () => {
    fc.assert(
      fc.property(scenario, ({ shape, samples, services, seed }) => {
        const windows = services.map((count, w) => randomWindow(shape, samples, count, seed + w));
        using(shape, initialWeights(shape, seed), (network) => {
          const batch = pack(shape, samples, windows);
          const together = network.predict(batch);
          windows.forEach((window, w) =>
            expect(network.predict(pack(shape, samples, [window]))).toEqual({
              failure: together.failure.slice(w, w + 1),
              responsibility: together.responsibility.slice(
                batch.windowOffsets[w],
                batch.windowOffsets[w + 1],
              ),
            }),
          );
        });
      }),
      { seed: 2, numRuns: backend === 'wasm' ? 100 : 8 },
    );
  });

  test('gradients match finite differences when identical services tie in every maximum', () => {
    const [node] = randomWindow(SHAPE, 5, 1, 4);
    const twins = [0, 1, 2].map((source) => ({ ...node, edges: [{ source, weight: 1 }] }));
    const batch = pack(SHAPE, 5, [twins]);
    const weights = initialWeights(SHAPE, 1);
    const { gradients } = using(SHAPE, weights, (network) =>
      gradientsOf(network, batch, squaredError, OFF),
    );
    for (const name of [
      'metrics.convolution1.kernel',
      'fusion.projection.bias',
      'graph1.norm.gain',
    ]) {
      const norm = Math.hypot(...gradients[name].values);
      const lossAt = (distance) => {
        const values = weights[name].values.map(
          (x, i) => x + (distance * gradients[name].values[i]) / norm,
        );
        const moved = { ...weights, [name]: { ...weights[name], values } };
        return using(SHAPE, moved, (network) => squaredError(network.predict(batch)).value);
      };
      expect((lossAt(1e-3) - lossAt(-1e-3)) / 2e-3 / norm, name).toBeCloseTo(1, 1);
    }
  });

  test('the mix of known and fitted edges has the gradient of finite differences', () => {
    const shape = { ...SHAPE, learnsEdgeMix: true };
    const plain = randomBatch(shape, 4, [5, 4]);
    const parts = [...plain.edgeWeights].flatMap((weight, e) => (e % 2 ? [1, 0] : [0, weight]));
    const batch = { ...plain, edgeParts: Float32Array.from(parts) };
    const weights = initialWeights(shape, 1);
    const { gradients } = using(shape, weights, (network) =>
      gradientsOf(network, batch, squaredError, OFF),
    );
    const lossAt = (known) =>
      using(
        shape,
        { ...weights, 'graph.mix': { shape: [2], values: Float32Array.of(known, 0) } },
        (network) => squaredError(network.predict(batch)).value,
      );
    const slope = (lossAt(0.02) - lossAt(-0.02)) / 0.04;
    expect(slope / gradients['graph.mix'].values[0]).toBeCloseTo(1, 1);
  });

  test('a modality that the batch lacks gets zero gradients', () => {
    const batch = randomBatch({ inputWidths: { metrics: 7 } }, 4, [3]);
    const { gradients } = using(SHAPE, initialWeights(SHAPE, 1), (network) =>
      gradientsOf(network, batch, squaredError, DROPOUT),
    );
    expect(gradients['logs.score'].values).toEqual(new Float32Array(SHAPE.hidden));
    expect(gradients['metrics.score'].values).not.toEqual(new Float32Array(SHAPE.hidden));
  });

  test('one seed gives one model, and another seed another', () => {
    expect(train(1, 3)).toEqual(train(1, 3));
    expect(train(2, 3).weights).not.toEqual(train(1, 3).weights);
  });

  test('no tensor outlives the network, even when the loss throws', () => {
    const held = () => [tf.memory().numTensors, tf.backend().numDataIds()];
    const before = held();
    train(1, 2);
    using(SHAPE, initialWeights(SHAPE, 1), (network) => {
      const batch = randomBatch(SHAPE, 4, [3]);
      network.predict(batch);
      const failing = () => {
        throw new Error('no loss');
      };
      expect(() => gradientsOf(network, batch, failing, DROPOUT)).toThrow('no loss');
    });
    expect(held()).toEqual(before);
  });
});

describe('on the fused path', () => {
  beforeEach(() => useBackend('wasm'));

  test('training fits a small batch', () => {
    const { losses } = train(1, 150);
    expect(losses.at(-1)).toBeLessThan(losses[0] / 20);
  });

  test('what windows share is forgotten when the weights change', () => {
    const weights = initialWeights(SHAPE, 1);
    const adam = new Adam(initialAdamState(weights));
    const batch = randomBatch(SHAPE, 20, [3]);
    // A flat window overlaps itself.
    for (const { values } of Object.values<any>(batch.inputs)) values.fill(1);
    using(SHAPE, weights, (network) => {
      network.predict(batch);
      network.learn(batch, squaredError, OFF, (variables, gradients) =>
        adam.step(variables, gradients, 0.1),
      );
      expect(network.predict(batch)).toEqual(
        using(SHAPE, network.weights(), (fresh) => fresh.predict(batch)),
      );
    });
  });

  test('a batch too large for the heap is refused, and the network still works', () => {
    const shape = { inputWidths: { metrics: 1 }, hidden: 256, temporalLayers: 8, graphLayers: 0 };
    const window = randomWindow(shape, 256, 1, 1);
    using(shape, initialWeights(shape, 1), (network) => {
      const tensors = tf.memory().numTensors;
      const before = network.predict(pack(shape, 256, [window]));
      const huge = pack(shape, 256, Array(2100).fill(window));
      expect(() => gradientsOf(network, huge, squaredError, OFF)).toThrow(
        /out of memory.*batchSize/,
      );
      expect(tf.memory().numTensors).toBe(tensors);
      expect(network.predict(pack(shape, 256, [window]))).toEqual(before);
    });
  });

  test('malformed batches and weights are refused', () => {
    const weights = initialWeights(SHAPE, 1);
    const batch = randomBatch(SHAPE, 4, [3]);
    using(SHAPE, weights, (network) => {
      for (const change of [
        { samples: 5 },
        { inputs: {} },
        { windowOffsets: Int32Array.of(0, 0, 3) },
        { edgeSources: batch.edgeSources.map(() => 3) },
        { edgeWeights: batch.edgeWeights.map(() => 0) },
      ])
        expect(() => network.predict({ ...batch, ...change })).toThrow('Malformed batch');
      expect(() => new Network(SHAPE, initialWeights({ ...SHAPE, hidden: 8 }, 1))).toThrow(
        'needs a weight',
      );
      expect(network.weights()).toEqual(weights);
    });
  });
});
