// Eq. 7 and 8 of the graph-temporal paper, around any network that reconstructs a service's state.
import type { Scoring } from '@forewarn/contracts';
import { dense, differentiate, readTidily } from '@forewarn/kernels';
import * as tf from '@tensorflow/tfjs';
import type { Weights } from '../batch.ts';
import { Declarations } from '../declarations.ts';
import type { Update } from '../epochs.ts';
import type { ModelSetting } from '../model.ts';
import { readWeights, toVariables, type Variables } from '../variables.ts';
import { isSymptom, unexplained } from './blame.ts';
import { INPUTS, recentSamples, recentState, type Deviations } from './deviations.ts';
import { disagreements, OUTPUTS, squaredErrors } from './errors.ts';
import type { NodeScores } from './predictor.ts';

export interface Shape {
  samples: number;
  /** Inputs for each service and sample. */
  width: number;
  hidden: number;
  temporalLayers: number;
  graphLayers: number;
}

export interface Pass extends Shape {
  batch: Deviations;
  scoring: Scoring;
  /** [nodes, samples, width] */
  window(): tf.Tensor;
  /** [nodes, width]: the recent state, which is what is reconstructed. */
  recent: tf.Tensor;
  weight(name: string): tf.Tensor;
  layer(name: string): { kernel: tf.Tensor; bias: tf.Tensor };
}

/** Each tensor is [nodes, hidden]. */
export interface Encoding {
  state: tf.Tensor;
  /** A spatial and a temporal view of each service, which should agree while it is healthy. */
  views?: [tf.Tensor, tf.Tensor];
}

/** What tells the anomaly model and its neural comparators apart. */
export interface Encoder {
  /** Whether much of its work has no fused kernel. */
  usesStockOps?: boolean;
  declare(weights: Declarations, shape: Shape): void;
  encode(pass: Pass): Encoding;
}

interface Comparison {
  squares: Float32Array;
  disagreement?: Float32Array;
  seeds: { output: tf.Tensor; gradient: Float32Array }[];
}

/** Unlike d3's `sum`, this keeps a NaN. */
const total = (values: Float32Array): number => values.reduce((sum, value) => sum + value, 0);

function shapeOf({ config, features }: ModelSetting): Shape {
  const { hidden, temporalLayers, graphLayers } = config.network;
  const width = features.channels.length * INPUTS;
  return { samples: features.plan.windowSamples, width, hidden, temporalLayers, graphLayers };
}

export function declareWeights(encoder: Encoder, setting: ModelSetting): Declarations {
  const shape = shapeOf(setting);
  const weights = new Declarations();
  encoder.declare(weights, shape);
  weights.layer('reconstruction', [shape.hidden], (shape.width / INPUTS) * OUTPUTS);
  return weights;
}

/** Holds a copy of the weights on the backend that `useBackend` chose, until `dispose`. */
export class Reconstructor {
  readonly #encoder: Encoder;
  readonly #setting: ModelSetting;
  readonly #variables: Variables;

  constructor(encoder: Encoder, setting: ModelSetting, weights: Weights) {
    this.#encoder = encoder;
    this.#setting = setting;
    this.#variables = toVariables(weights, declareWeights(encoder, setting).keys());
  }

  /** Eq. 8: Ω_i = ‖x_i - x̂_i‖ + λ (1 - cos(H_i, z_i)). Only the ratio of the paper's two λ matters. */
  score(batch: Deviations): NodeScores {
    const { config, features, scoring } = this.#setting;
    const { squares, disagreement } = readTidily(() => this.#compare(batch));
    // The error in two parts: what a callee can pass on, and the rest.
    const [symptoms, rest] = [new Float32Array(batch.nodes), new Float32Array(batch.nodes)];
    features.channels.forEach((channel, c) => {
      const part = isSymptom(channel) ? symptoms : rest;
      for (let v = 0; v < batch.nodes; v++) part[v]! += squares[v * batch.channels + c]!;
    });
    const omega = (part: Float32Array): Float32Array =>
      part.map((square, v) => Math.sqrt(square + rest[v]!) + (disagreement?.[v] ?? 0));
    return {
      anomaly: omega(symptoms),
      suspicion: config.network.blameCallees
        ? omega(unexplained(batch, symptoms, scoring.reconstruction))
        : undefined,
    };
  }

  /**
   * Eq. 7 against `target`, plus the mean of Eq. 8's second term, which would otherwise be noise.
   * `update` is handed the gradients.
   */
  loss(batch: Deviations, target: Float32Array, update?: Update): number {
    let loss = NaN;
    const forward = (): Comparison['seeds'] => {
      const { squares, disagreement, seeds } = this.#compare(batch, target);
      loss = (total(squares) + (disagreement ? total(disagreement) : 0)) / batch.nodes;
      return seeds;
    };
    readTidily(() =>
      update
        ? update(this.#variables, differentiate([...this.#variables.values()], forward))
        : forward(),
    );
    return loss;
  }

  /** The paper's x_i. */
  stateOf(batch: Deviations): Float32Array {
    return recentState(batch, recentSamples(this.#setting));
  }

  weights(): Weights {
    return readWeights(this.#variables);
  }

  dispose(): void {
    tf.dispose([...this.#variables.values()]);
  }

  #compare(batch: Deviations, target?: Float32Array): Comparison {
    const { consistencyWeight, skipConnection } = this.#setting.config.network;
    const x = this.stateOf(batch);
    const shape = shapeOf(this.#setting);
    const weight = (name: string): tf.Tensor => this.#variables.get(name)!;
    const layer: Pass['layer'] = (name) => ({
      kernel: weight(`${name}.kernel`),
      bias: weight(`${name}.bias`),
    });
    const { state, views } = this.#encoder.encode({
      ...shape,
      batch,
      scoring: this.#setting.scoring,
      window: () => tf.tensor(batch.values, [batch.nodes, shape.samples, shape.width]),
      recent: tf.tensor(x, [batch.nodes, shape.width]),
      weight,
      layer,
    });

    // Eq. 7: x̂_i = ψ(s_i). With the skip connection, ψ gives only what to change in x_i.
    const output = dense(state, layer('reconstruction'), 'linear');
    const estimate = output.dataSync<'float32'>().slice();
    for (let series = 0; skipConnection && series < x.length / INPUTS; series++)
      for (let i = 0; i < OUTPUTS; i++) estimate[series * OUTPUTS + i]! += x[series * INPUTS + i]!;
    const errors = squaredErrors(estimate, target ?? x, batch.nodes);

    const [H, z] = views?.map((view) => view.dataSync<'float32'>()) ?? [];
    const apart = H && z && disagreements(H, z, batch.nodes, consistencyWeight);
    const gradients = [...errors.gradients, ...(apart?.gradients ?? [])];
    return {
      squares: errors.values,
      disagreement: apart?.values,
      seeds: [output, ...(views ?? [])].map((tensor, k) => ({
        output: tensor,
        gradient: gradients[k]!,
      })),
    };
  }
}
