import { describeSensitivity } from '@forewarn/contracts';
import { expect, test } from 'vitest';
import { isDeaf, sensitivityOf } from '../src/index.ts';

/** Each place warns from its own size on. */
const measured = (leastByKind) =>
  sensitivityOf(
    Object.entries<any>(leastByKind).flatMap(([kind, sizes]) =>
      sizes.map((least) => ({ kind, warns: (size) => size >= least })),
    ),
  );

test.each([
  [
    { latency: [1.1, 30, 1.7, 1.6, 4], errors: [0.015, 1] },
    'It warns at about 1.8 times the usual latency, or 2% errors.',
    false,
  ],
  [
    { latency: [20], resources: [21] },
    'It warns at about 20 times the usual latency. It does not warn even at 20 times the usual use of a resource.',
    false,
  ],
  [
    { latency: [2, 21, 21], errors: [0] },
    'It warns at about 0.2% errors. It does not warn even at 20 times the usual latency.',
    true,
  ],
  [
    { errors: [1], resources: [3] },
    'It warns at about 3 times the usual use of a resource. It does not warn even at 50% errors.',
    false,
  ],
  [{ errors: [1] }, 'It does not warn even at 50% errors.', true],
  [{}, expect.stringContaining('not measured'), false],
])('places that warn from %j', (leastByKind, text, deaf) => {
  const sensitivity = measured(leastByKind);
  expect([describeSensitivity(sensitivity), isDeaf(sensitivity)]).toEqual([text, deaf]);
});
