import { median, range } from 'd3-array';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { importances, rungsBefore, suggest, survivesRung } from '../src/index.ts';

const between = (min, max, more = {}) => ({ min, max, scale: 'linear', integer: false, ...more });

function run(method, space, trials, lossOf: any = () => 0, seed = 1, usable?) {
  const history: any[] = [];
  for (let point; history.length < trials; history.push({ point, loss: lossOf(point) }))
    if (!(point = suggest({ method, space, seed }, history, usable))) break;
  return history;
}
const points = (history) => history.map(({ point }) => point);

test('a grid gives each combination once, in order', () => {
  const space = { a: { values: ['x', null] }, b: between(2, 3, { integer: true }) };
  expect(points(run('grid', space, 99))).toEqual([
    { a: 'x', b: 2 },
    { a: 'x', b: 3 },
    { a: null, b: 2 },
    { a: null, b: 3 },
  ]);
});

test.each(['random', 'tpe'])('%s tries all of a small space once, then stops', (method) => {
  const space = { a: { values: [true, false, ['x']] }, b: between(1, 5, { integer: true }) };
  const tried = points(run(method, space, 99, ({ b }) => b)).map((p) => JSON.stringify(p));
  expect([tried.length, new Set(tried).size]).toEqual([15, 15]);
});

test.each(['random', 'tpe'])('%s stays in range, skips the unusable, and repeats', (method) => {
  const space = {
    rate: between(1e-5, 1, { scale: 'log' }),
    size: between(1, 64, { scale: 'log', integer: true }),
  };
  const lossOf = ({ rate, size }) => (size === 2 ? null : rate);
  fc.assert(
    fc.property(fc.nat(), (seed) => {
      const search = () => points(run(method, space, 25, lossOf, seed, ({ size }) => size !== 3));
      const tried = search();
      expect(search()).toEqual(tried);
      for (const { rate, size } of tried) {
        expect(rate >= 1e-5 && rate <= 1).toBe(true);
        expect(range(1, 65).filter((n) => n !== 3)).toContain(size);
      }
    }),
    { seed: 1, numRuns: 10 },
  );
});

test('a log range is drawn evenly over its decades', () => {
  const drawn = points(run('random', { x: between(1e-4, 1, { scale: 'log' }) }, 400));
  expect(Math.log10(median(drawn, ({ x }: any) => x)!)).toBeCloseTo(-2, 0);
});

test('TPE finds the bottom of a bowl far better than random search', () => {
  const space = { x: between(-5, 5), y: between(-5, 5), kind: { values: ['a', 'b', 'c'] } };
  const bowl = ({ x, y, kind }) => (x - 1) ** 2 + (y + 2) ** 2 + (kind === 'b' ? 0 : 3);
  const best = (method) =>
    median(range(11), (seed) => Math.min(...run(method, space, 60, bowl, seed).map((o) => o.loss)));
  expect(best('tpe')).toBeLessThan(best('random')! / 4);
});

test('halving judges at growing rungs, and keeps the best third', () => {
  const halving = { minEpochs: 2, reductionFactor: 3 };
  expect(rungsBefore(18, halving)).toEqual([2, 6]);
  expect(rungsBefore(2, halving)).toEqual([]);
  const survives = (loss, earlier) => survivesRung(loss, earlier, halving);
  expect([survives(9, []), survives(1, [1]), survives(2, [1])]).toEqual([true, true, false]);
  expect([survives(1.5, [1, 2, 3, 4, 5]), survives(2.5, [1, 2, 3, 4, 5])]).toEqual([true, false]);
});

test('TPE learns from pruned trials too', () => {
  const space = { x: between(0, 1) };
  const history = range(8).map((i) => ({ point: { x: i / 8 }, loss: i === 1 ? 1 : Infinity }));
  const next = range(21).map((seed) => suggest({ method: 'tpe', space, seed } as any, history)!.x);
  expect(median(next as number[])).toBeLessThan(0.25);
});

const resultsOf = (history) => history.map(({ point, loss }) => ({ point, result: loss }));
const sharesOf = (space, history) =>
  Object.fromEntries(importances(space, resultsOf(history)).map((p) => [p.key, p.importance]));

test("a parameter's importance is its share of the variance, on its own scale", () => {
  const space = {
    idle: between(0, 1),
    rate: between(1e-4, 1, { scale: 'log' }),
    kind: { values: ['a', 'b', 'c', 'd'] },
  };
  // The variances are 0, 4/3 and 1/4.
  const loss = ({ rate, kind }) => Math.log10(rate) + Number(kind === 'a' || kind === 'c');
  const shares = sharesOf(space, run('random', space, 200, loss));
  expect(Object.keys(shares)).toEqual(['rate', 'kind', 'idle']);
  expect(shares.rate).toBeCloseTo(16 / 19, 1);
  expect(shares.kind).toBeCloseTo(3 / 19, 1);
  expect(shares.idle).toBeLessThan(0.01);
});

test('a small grid tells which parameter matters, unless its results are all equal', () => {
  const space = { idle: { values: [1, 2] }, size: { values: [1, 2, 3] } };
  expect(
    sharesOf(
      space,
      run('grid', space, 6, ({ size }) => size),
    ).size,
  ).toBeGreaterThan(0.9);
  expect(
    sharesOf(
      space,
      run('grid', space, 6, () => 0.1),
    ),
  ).toEqual({});
});
