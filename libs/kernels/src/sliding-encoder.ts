import * as tf from '@tensorflow/tfjs';
import { NO_DROPOUT } from './dropout.ts';
import { encodeSequences, TAPS, wholeVectors, type EncoderWeights } from './temporal-encoder.ts';
import { isFused, launch } from './wasm.ts';

/** Some 3,000 services at the default sizes. Those beyond it share the last slot, and save nothing. */
const MAX_BYTES = 64 * 2 ** 20;
/** As in assembly/sliding-encoder.ts. */
const SLOT_HEADER = 4;

/**
 * `encodeSequences` without dropout or gradients, to the bit, for any windows. It is faster for
 * those that repeat the one before or begin `strideSamples` after it, in this call or the last. The
 * weights must not change while it lives.
 */
export class SlidingEncoder {
  readonly #weights: EncoderWeights;
  readonly #strideSamples: number;
  readonly #maxBytes: number;
  #slots: tf.Tensor | undefined;

  constructor(weights: EncoderWeights, strideSamples: number, maxBytes: number = MAX_BYTES) {
    this.#weights = weights;
    this.#strideSamples = strideSamples;
    this.#maxBytes = maxBytes;
  }

  encode(x: tf.Tensor, present: Uint8Array, windowOffsets: Int32Array): tf.Tensor {
    const [nodes, samples, width] = x.shape as [number, number, number];
    const stride = this.#strideSamples;
    if (!isFused() || stride >= samples)
      return encodeSequences(x, present, this.#weights, NO_DROPOUT);

    const { layers, score } = this.#weights;
    const hidden = score.size;
    const windows = windowOffsets.length - 1;
    let services = 0;
    for (let b = 0; b < windows; b++)
      services = Math.max(services, windowOffsets[b + 1]! - windowOffsets[b]!);
    const planes = layers.length * (TAPS + 1) + 1;
    const slots = this.#reserve(
      services,
      SLOT_HEADER + wholeVectors(samples * width) + planes * samples * hidden,
    );
    const sizes = [stride, windows, services, samples, width, hidden, layers.length];
    const [z] = launch(
      'slidingEncoderForward',
      [
        x,
        present,
        windowOffsets,
        layers.map(({ kernel }) => kernel),
        layers.map(({ bias }) => bias),
        score,
        slots,
        ...slots.shape,
        ...sizes,
      ],
      [[nodes, hidden], [hidden], [samples]],
    );
    return z;
  }

  dispose(): void {
    this.#slots?.dispose();
    this.#slots = undefined;
  }

  #reserve(services: number, slotFloats: number): tf.Tensor {
    const fitting = Math.floor(this.#maxBytes / Float32Array.BYTES_PER_ELEMENT / slotFloats);
    const count = Math.max(1, Math.min(services, fitting));
    if (this.#slots?.shape[1] === slotFloats && this.#slots.shape[0]! >= count) return this.#slots;
    this.dispose();
    return (this.#slots = tf.keep(
      tf.tensor(new Float32Array(count * slotFloats), [count, slotFloats]),
    ));
  }
}
