import { range } from 'd3-array';
import { randomInt, randomLcg } from 'd3-random';
import { expect, test } from 'vitest';
import { highestFirst } from '../src/order.ts';

test('a shortlist is what a full sort would keep, with ties in order', () => {
  const draw = (below: number, seed: number) => randomInt.source(randomLcg(seed))(below);
  for (const seed of range(40)) {
    const scores = Array.from({ length: seed }, draw(1 + (seed % 13), seed));
    const sorted = range(seed).toSorted((a, b) => scores[b]! - scores[a]!);
    const isWanted = (v: number) => v % 7 === 3;
    for (const count of [1, 5, seed + 1, Infinity]) {
      expect(highestFirst(scores, count)).toEqual(sorted.slice(0, count));
      expect(highestFirst(scores, count, isWanted)).toEqual(
        sorted.filter((v, place) => place < count || isWanted(v)),
      );
    }
  }
});
