// The temporal encoder for windows that each begin `stride` samples after the last, with the same
// bits as temporal-encoder.ts.
//
// Only a window's first rows can see its zero padding: 2 after the first layer, then 6, 14 and so on.
// Any later row, and its product with each tap, is what the last window had `stride` rows further
// on. So a slot keeps them for one service, and only the first rows and the newest are computed.
//
//   slots  [slotCount, slotFloats], zeros at first. The i-th node of each window uses slot i.
//   slot   whether it is filled; the origin, in rows; the last x [samples, width]; the strip
//   strip  from the origin, for each layer, planes of [samples, hidden]: a product for each tap, then
//          the output. One more plane is slack. Advancing the origin slides every plane at once.
//
// A slot is trusted only if its x overlaps the new one bit for bit. So a gap, another stream or a
// change of services costs time, and never changes a result.
import { activate } from './activation';
import { matmul } from './matmul';
import { pool } from './pooling';
import { lag, PRESENT_TAP, TAPS } from './temporal-encoder';
import { add, at, clear, copy, get4, getArray, getInteger } from './vector';

const FILLED = 0;
const ORIGIN = 1;
const HEADER = 4;
const PLANES = TAPS + 1;

function haveSameBits(a: usize, b: usize, length: i32): bool {
  let differences = i32x4.splat(0);
  let i = 0;
  for (; i + 4 <= length; i += 4)
    differences = v128.or(differences, v128.xor(get4(a, i), get4(b, i)));
  for (; i < length; i++) if (getInteger(a, i) !== getInteger(b, i)) return false;
  return !v128.any_true(differences);
}

/** Takes x in, and returns how many of its rows are new: `stride`, or all of them. */
function slide(
  slot: usize,
  strip: usize,
  x: usize,
  stride: i32,
  samples: i32,
  width: i32,
  hidden: i32,
  layers: i32,
): i32 {
  const last = at(slot, HEADER);
  const follows =
    getInteger(slot, FILLED) &&
    haveSameBits(at(last, stride * width), x, (samples - stride) * width);
  let origin = follows ? getInteger(slot, ORIGIN) + stride : 0;
  if (origin > samples) {
    const floats = (layers * PLANES * samples - stride) * hidden;
    memory.copy(strip, at(strip, origin * hidden), floats << 2);
    origin = 0;
  }
  store<i32>(at(slot, FILLED), 1);
  store<i32>(at(slot, ORIGIN), origin);
  copy(last, x, samples * width);
  return follows ? stride : samples;
}

/** Rows `from` up to `to` of a layer's output, from its products. */
function finish(
  planes: usize,
  h: usize,
  layer: i32,
  from: i32,
  to: i32,
  samples: i32,
  hidden: i32,
): void {
  const plane = samples * hidden;
  const y = at(planes, TAPS * plane);
  const length = (to - from) * hidden;
  copy(at(y, from * hidden), at(planes, PRESENT_TAP * plane + from * hidden), length);
  for (let tap = 0; tap < PRESENT_TAP; tap++) {
    const first = max(from, lag(layer, tap));
    const products = at(planes, tap * plane + (first - lag(layer, tap)) * hidden);
    add(at(y, first * hidden), products, (to - first) * hidden);
  }
  activate(at(y, from * hidden), layer ? at(h, from * hidden) : 0, length);
}

/** Scratch: zeros [hidden], attention [samples]. */
export function slidingEncoderForward(
  x: usize,
  present: usize,
  offsets: usize,
  kernels: usize,
  biases: usize,
  score: usize,
  slots: usize,
  slotCount: i32,
  slotFloats: i32,
  stride: i32,
  windows: i32,
  mostServices: i32,
  samples: i32,
  width: i32,
  hidden: i32,
  layers: i32,
  z: usize,
  zeros: usize,
  attention: usize,
): void {
  const plane = samples * hidden;
  clear(z, getInteger(offsets, windows) * hidden);
  clear(zeros, hidden);
  // One service passes through every window while its slot is in the L1 cache.
  for (let service = 0; service < mostServices; service++) {
    const slot = at(slots, min(service, slotCount - 1) * slotFloats);
    const strip = at(slot, slotFloats - (layers * PLANES + 1) * plane);
    for (let window = 0; window < windows; window++) {
      const node = getInteger(offsets, window) + service;
      if (node >= getInteger(offsets, window + 1) || !getInteger(present, node)) continue;
      let h = at(x, node * samples * width);
      // The windows that explain an alarm differ from its own in only a few services.
      if (getInteger(slot, FILLED) && haveSameBits(at(slot, HEADER), h, samples * width)) {
        const output = getInteger(slot, ORIGIN) * hidden + (layers * PLANES - 1) * plane;
        pool(at(z, node * hidden), attention, at(strip, output), score, samples, hidden);
        continue;
      }
      const newRows = slide(slot, strip, h, stride, samples, width, hidden, layers);
      let paddedRows = 0;
      for (let layer = 0; layer < layers; layer++) {
        const planes = at(strip, getInteger(slot, ORIGIN) * hidden + layer * PLANES * plane);
        const inputs = layer ? hidden : width;
        for (let tap = 0; tap < TAPS; tap++) {
          const rows = samples - lag(layer, tap);
          if (rows <= 0) continue;
          const products = at(planes, tap * plane);
          const kernel = at(getArray(kernels, layer), tap * inputs * hidden);
          const bias = tap === PRESENT_TAP ? getArray(biases, layer) : zeros;
          const head = min(paddedRows, rows);
          const tail = max(head, rows - newRows);
          matmul(products, bias, h, kernel, head, inputs, hidden);
          matmul(
            at(products, tail * hidden),
            bias,
            at(h, tail * inputs),
            kernel,
            rows - tail,
            inputs,
            hidden,
          );
        }
        paddedRows = min(samples, paddedRows + lag(layer, 0));
        finish(planes, h, layer, 0, paddedRows, samples, hidden);
        finish(planes, h, layer, max(paddedRows, samples - newRows), samples, samples, hidden);
        h = at(planes, TAPS * plane);
      }
      pool(at(z, node * hidden), attention, h, score, samples, hidden);
    }
  }
}
