import { hybridGraph } from '@forewarn/graph';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOut, NODE_HEIGHT } from '../src/map/layout.ts';
import { compareLinks, linksOf, linksWithin } from '../src/map/links.ts';
import { suspectsOf } from '../src/map/suspicion.ts';

const fitted = (from, to, weight) => ({ from, to, weight, source: 'correlation' as const });
const linksFor = (calls, edges = []) =>
  linksOf(
    hybridGraph(
      calls.map(([caller, callee]) => ({ caller, callee })),
      edges,
    ).edges,
  );

test('a known call is one link from its caller, and fitted edges both ways are one link', () => {
  expect(
    linksFor([['web', 'db']], [fitted('db', 'cache', 0.5), fitted('cache', 'db', 0.7)]),
  ).toEqual([
    { ends: ['web', 'db'], kind: 'known', weight: 1 },
    { ends: ['cache', 'db'], kind: 'fitted', weight: 0.7 },
  ]);
});

test('a comparison marks what was added, removed or notably reweighted', () => {
  const before = linksFor([['a', 'b']], [fitted('a', 'c', 0.5), fitted('a', 'd', 0.5)]);
  const after = linksFor([['b', 'e']], [fitted('c', 'a', 0.51), fitted('a', 'd', 0.9)]);
  const changes = compareLinks(before, after).map(({ ends, change }) => [ends.join(''), change]);
  expect(Object.fromEntries(changes)).toEqual({
    ab: 'removed',
    be: 'added',
    ad: 'changed',
    ac: undefined,
  });
});

test("one system's links go by its own names", () => {
  const links = linksFor([
    ['north/web', 'north/db'],
    ['south/web', 'south/queue'],
  ]);
  expect(linksWithin('North', links).map(({ ends }) => ends)).toEqual([['web', 'db']]);
});

test('any graph is laid out within its bounds, with no service over another', () => {
  const names = [
    '__proto__',
    'constructor',
    'db',
    'a-name-that-is-far-too-long-to-be-shown-whole',
    ...'abcdefgh',
  ];
  const pairs = fc.array(fc.shuffledSubarray(names, { minLength: 2, maxLength: 2 }), {
    maxLength: 20,
  });
  const property = fc.property(pairs, pairs, (calls, others) => {
    const links = linksFor(
      calls,
      others.map(([from, to]) => fitted(from, to, 0.5)),
    );
    const { services, pathOf, width, height } = layOut(names, links);
    const placed = [...services.values()];
    expect(placed).toHaveLength(names.length);
    for (const a of placed) {
      expect(
        Math.min(a.x - a.width / 2, width - a.x - a.width / 2, a.y, height - a.y),
      ).toBeGreaterThanOrEqual(0);
      const over = placed.filter(
        (b) => Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < NODE_HEIGHT,
      );
      expect(over).toEqual([a]);
    }
    for (const link of links) expect(pathOf(link)).toMatch(/^M[\d.,CQ e-]+$/);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test.each([
  ['chances stay as they are', 'ok', 0.1, [0.5, 0.25], [0.5, 0.25]],
  ["unbounded scores are shares of the first's in an alarm", 'warning', null, [80, 20], [1, 0.25]],
  ['and stay faint without one', 'ok', null, [2, 1], [0.15, 0.075]],
])('suspicion: %s', (_, state, risk, scores, expected) => {
  const ranking = scores.map((score, i) => ({ service: `s${i}`, score }));
  const suspects = suspectsOf({ time: '', state, risk, ranking } as any);
  expect([...suspects.values()].map(({ suspicion }) => suspicion)).toEqual(expected);
});
