import { createHash } from 'node:crypto';
import { randomLcg } from 'd3-random';

/** A seed for one purpose at one step, so that no draw depends on how many came before it. */
export const seedFor = (seed: number, purpose: string, step: number): number =>
  createHash('sha256').update(`${seed}/${purpose}/${step}`).digest().readUInt32BE() >>> 1;

export const randomFor = (seed: number, purpose: string, step: number): (() => number) =>
  randomLcg(seedFor(seed, purpose, step));

/** A draw that is uniform on a log scale. */
export const between = (
  { least, most }: { least: number; most: number },
  random: () => number,
): number => least * (most / least) ** random();
