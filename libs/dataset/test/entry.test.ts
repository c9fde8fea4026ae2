import { expect, test } from 'vitest';
import { inferEntry } from '../src/index.ts';

test("the entry services are production's copies of the root", () => {
  const suffixes = ['', '.outlet', '.staging'];
  const calls = suffixes.map((suffix) => ({ caller: `shop${suffix}`, callee: `cart${suffix}` }));
  const timed = calls.flatMap(({ caller, callee }) => [caller, callee]).toSorted();
  expect(inferEntry(timed, calls)).toEqual({ services: ['shop', 'shop.outlet'], from: 'graph' });
  expect(inferEntry(['web', 'web.staging'], [])).toEqual({ services: ['web'], from: 'name' });
});
