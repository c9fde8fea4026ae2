import { InputError } from '@forewarn/contracts';
import { randomLcg, randomUniform } from 'd3-random';
import type { Weights } from './batch.ts';

/** A weight starts as a constant, or uniform within ±1/√fanIn as in PyTorch. */
type Declaration = { shape: number[] } & ({ fanIn: number } | { constant: number });

/** The weights that a network needs, by name. */
export class Declarations extends Map<string, Declaration> {
  vector(name: string, length: number): void {
    this.set(name, { shape: [length], fanIn: length });
  }

  matrix(name: string, inputs: number, outputs: number): void {
    this.set(name, { shape: [inputs, outputs], fanIn: inputs });
  }

  /** `name.kernel` and `name.bias`. */
  layer(name: string, inputs: number[], outputs: number): void {
    const fanIn = sizeOf(inputs);
    this.set(`${name}.kernel`, { shape: [...inputs, outputs], fanIn });
    this.set(`${name}.bias`, { shape: [outputs], fanIn });
  }

  /** `name.gain` and `name.bias`. */
  norm(name: string, length: number): void {
    this.set(`${name}.gain`, { shape: [length], constant: 1 });
    this.set(`${name}.bias`, { shape: [length], constant: 0 });
  }

  shapes(): Record<string, number[]> {
    return Object.fromEntries([...this].map(([name, weight]) => [name, weight.shape]));
  }

  initialWeights(seed: number): Weights {
    const uniform = randomUniform.source(randomLcg(seed))(-1, 1);
    const weights: Weights = {};
    for (const [name, weight] of this) {
      const values = Float32Array.from({ length: sizeOf(weight.shape) }, () =>
        'constant' in weight ? weight.constant : uniform() / Math.sqrt(weight.fanIn),
      );
      weights[name] = { shape: weight.shape, values };
    }
    return weights;
  }
}

export function sizeOf(shape: number[]): number {
  return shape.reduce((size, length) => size * length, 1);
}

/** For weights that come from a model file. */
export function requireFitting(shapes: Record<string, number[]>, members: Weights[]): void {
  for (const [name, expected] of Object.entries(shapes))
    if (members.some((weights) => String(weights[name]?.shape) !== String(expected)))
      throw new InputError(
        `The model's weights "${name}" do not fit its config. Export or train it again.`,
      );
}
