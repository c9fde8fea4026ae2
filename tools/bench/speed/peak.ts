// The most that WebAssembly SIMD can do on this core: 128-bit multiplies and adds, and no loads.
import asc from 'assemblyscript/asc';
import { max, range } from 'd3-array';

/** Half multiply and half add. With their two operands they fit x86-64's 16 vector registers. */
const CHAINS = range(12);
const LANES = 4;
const ITERATIONS = 100_000;
const RUNS = 5000;

const SOURCE = `
export function spin(iterations: i32, one: f32): f32 {
  const operand = f32x4.splat(one);
  ${CHAINS.map((i) => `let v${i} = f32x4.splat(one + ${i});`).join('\n')}
  do {
    ${CHAINS.map((i) => `v${i} = f32x4.${i % 2 ? 'add' : 'mul'}(v${i}, operand);`).join('\n')}
  } while (--iterations);
  return ${CHAINS.map((i) => `f32x4.extract_lane(v${i}, 0)`).join(' + ')};
}`;

/** GFLOP/s, from the fastest of many short runs. */
export async function measurePeak(): Promise<number> {
  const { error, binary } = await asc.compileString(SOURCE, { enable: ['simd'], runtime: 'stub' });
  if (error) throw error;
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(binary!)));
  const spin = exports.spin as (iterations: number, one: number) => number;
  return max(range(RUNS), () => {
    const startMs = performance.now();
    spin(ITERATIONS, 1);
    return (ITERATIONS * CHAINS.length * LANES) / (performance.now() - startMs) / 1e6;
  })!;
}
