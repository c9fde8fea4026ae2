import { createHash } from 'node:crypto';
import { randomLcg, randomNormal, randomPoisson } from 'd3-random';

export type Range = readonly [low: number, high: number];

export interface Random {
  /** Uniform in [0, 1). */
  unit(): number;
  normal(): number;
  between(range: Range): number;
  /** Uniform in the logarithm, for a range that spans orders of magnitude. */
  logBetween(range: Range): number;
  /** Both ends included. */
  integer(range: Range): number;
  poisson(mean: number): number;
  pick<T>(items: readonly T[]): T;
  hex(digits: number): string;
}

/**
 * One stream per seed and purpose, so that asking for logs or traces changes no metric.
 * The seed is hashed because a linear congruential generator starts alike from nearby seeds.
 */
export function randomStream(seed: number, purpose: string): Random {
  const unit = randomLcg(createHash('sha256').update(`${seed}/${purpose}`).digest().readUInt32BE());
  const poisson = randomPoisson.source(unit);
  const integer = ([low, high]: Range): number => low + Math.floor(unit() * (high - low + 1));
  const bytes = Buffer.alloc(16);
  return {
    unit,
    integer,
    normal: randomNormal.source(unit)(),
    between: ([low, high]) => low + unit() * (high - low),
    logBetween: ([low, high]) => low * (high / low) ** unit(),
    poisson: (mean) => poisson(mean)(),
    pick: (items) => items[integer([0, items.length - 1])]!,
    hex(digits) {
      for (let at = 0; at < digits / 2; at += 4) bytes.writeUInt32BE(unit() * 2 ** 32, at);
      return bytes.toString('hex', 0, digits / 2);
    },
  };
}

/** Steps an Ornstein-Uhlenbeck process, whose spread and memory do not depend on the step. */
export function drift(
  random: Random,
  deviation: number,
  memorySeconds: number,
  stepSeconds: number,
): () => number {
  const kept = Math.exp(-stepSeconds / memorySeconds);
  const fresh = deviation * Math.sqrt(1 - kept * kept);
  let value = deviation * random.normal();
  return () => (value = kept * value + fresh * random.normal());
}
