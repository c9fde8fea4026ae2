// The peer's benchmark, step for step, on Forewarn's network.
import { TAPS } from '@forewarn/kernels';
import { range, sum } from 'd3-array';
import { randomLcg, randomNormal } from 'd3-random';
import {
  type WindowBatch,
  type Logits,
  initialWeights,
  Network,
  type NetworkShape,
  Adam,
  initialAdamState,
} from '@forewarn/models/networks';
import { forScoring, windowsPerSecond, type Timing } from '../timing.ts';

export const BATCH_WINDOWS = 32;
/** Forewarn's default window, which the peer does not run. */
export const DEFAULT_WINDOW = { samples: 12, width: 29 };
export const DROPOUT = 0.12;
const POSITIVE_WEIGHT = 2;
const RESPONSIBILITY_WEIGHT = 0.5;
const LEARNING_RATE = 1e-3;
/** Each service attends to these places along a ring, with these weights. */
export const RING = [
  { step: 0, weight: 1 },
  { step: 1, weight: 1 },
  { step: -1, weight: 1 },
  { step: 3, weight: 0.5 },
];

export interface Workload {
  services: number;
  samples: number;
  width: number;
}

/** Windows a second, with no work shared between windows. */
export interface Rates {
  train: number;
  batched: number;
  single: number;
}

export const shapeFor = ({ width }: Workload): NetworkShape => ({
  inputWidths: { metrics: width },
  hidden: 32,
  temporalLayers: 3,
  graphLayers: 2,
});

const isPositive = (window: number): boolean => window % 2 === 1;
const culprit = (window: number, services: number): number => (7 * window) % services;

/** Noise, with a ramp on the culprit's first input in every other window. */
function syntheticBatch({ services, samples, width }: Workload, windows: number): WindowBatch {
  const nodes = windows * services;
  const noise = randomNormal.source(randomLcg(7))();
  const values = Float32Array.from({ length: nodes * samples * width }, () => noise());
  for (const window of range(windows).filter(isPositive)) {
    const node = window * services + culprit(window, services);
    for (const t of range(samples))
      values[(node * samples + t) * width]! += (3 * t) / (samples - 1);
  }
  const edges = range(nodes).flatMap((node) =>
    RING.map(({ step, weight }) => ({
      source: node - (node % services) + ((node + step + services) % services),
      weight,
    })),
  );
  return {
    samples,
    windowOffsets: Int32Array.from(range(windows + 1), (window) => window * services),
    inputs: { metrics: { values, present: new Uint8Array(nodes).fill(1) } },
    edgeOffsets: Int32Array.from(range(nodes + 1), (node) => node * RING.length),
    edgeSources: Int32Array.from(edges, ({ source }) => source),
    edgeWeights: Float32Array.from(edges, ({ weight }) => weight),
  };
}

/** Weighted binary cross-entropy, plus cross-entropy over the services of the positive windows. */
function peerLoss({ failure, responsibility }: Logits): { value: number; gradient: Logits } {
  const windows = failure.length;
  const services = responsibility.length / windows;
  const rankingWeight = RESPONSIBILITY_WEIGHT / (windows / 2);
  const gradient = {
    failure: new Float32Array(windows),
    responsibility: new Float32Array(responsibility.length),
  };
  let value = 0;
  for (const [window, logit] of failure.entries()) {
    const risk = 1 / (1 + Math.exp(-logit));
    if (!isPositive(window)) {
      value -= Math.log(1 - risk) / windows;
      gradient.failure[window] = risk / windows;
      continue;
    }
    value -= (POSITIVE_WEIGHT * Math.log(risk)) / windows;
    gradient.failure[window] = (POSITIVE_WEIGHT * (risk - 1)) / windows;
    const first = window * services;
    const odds = responsibility.subarray(first, first + services).map(Math.exp);
    const total = odds.reduce((a, b) => a + b);
    const target = culprit(window, services);
    value -= rankingWeight * Math.log(odds[target]! / total);
    gradient.responsibility.set(
      odds.map((x, i) => rankingWeight * (x / total - Number(i === target))),
      first,
    );
  }
  return { value, gradient };
}

export function measureNetwork(workload: Workload, timing: Timing): Rates {
  const weights = initialWeights(shapeFor(workload), 7);
  const network = new Network(shapeFor(workload), weights);
  const adam = new Adam(initialAdamState(weights));
  const batch = syntheticBatch(workload, BATCH_WINDOWS);
  const single = syntheticBatch(workload, 1);
  let seed = 0;
  const trainingStep = (): number =>
    network.learn(batch, peerLoss, { rate: DROPOUT, seed: seed++ }, (variables, gradients) =>
      adam.step(variables, gradients, LEARNING_RATE),
    );
  const rates = {
    train: windowsPerSecond(trainingStep, BATCH_WINDOWS, timing),
    batched: windowsPerSecond(() => network.predict(batch), BATCH_WINDOWS, forScoring(timing)),
    single: windowsPerSecond(() => network.predict(single), 1, forScoring(timing)),
  };
  adam.dispose();
  network.dispose();
  return rates;
}

/** The multiplications and additions of a window's matrix products, leaving out those with padding. */
export function flopsPerWindow(workload: Workload): Record<'train' | 'batched', number> {
  const { services, samples, width } = workload;
  const { hidden, temporalLayers, graphLayers } = shapeFor(workload);
  const convolution = (layer: number): number =>
    sum(range(TAPS), (tap) => Math.max(0, samples - tap * 2 ** layer)) * (layer ? hidden : width);
  // Fusion reads 2 vectors of `hidden`, each graph layer 1, and the responsibility head 3.
  const inputs = sum(range(temporalLayers), convolution) + (2 + graphLayers + 3) * hidden;
  const flops = 2 * services * hidden;
  // The backward pass has two products for each, but the data needs no gradient.
  return { batched: flops * inputs, train: flops * (3 * inputs - convolution(0)) };
}
