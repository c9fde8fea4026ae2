import { simulateHistory } from '@forewarn/simulator';
import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { counted, deadlineOf, leadSeconds, whileHealthy } from './judge.ts';
import { burnRateRules, thresholdRules } from './rules.ts';

const fault = {
  startSeconds: 6000,
  violationSeconds: 18_000,
  crashSeconds: null,
  endSeconds: 19_200,
};
const alarms = (...spans) =>
  spans.flatMap(([from, to]) =>
    range(from, to + 1).map((minute) => ({ timeSeconds: 60 * minute, state: 'warning' })),
  );

test.each([
  ['on until the harm', [[260, 310]], 40],
  [
    'with a short pause',
    [
      [240, 250],
      [270, 310],
    ],
    60,
  ],
  [
    'after a stray one',
    [
      [110, 115],
      [290, 310],
    ],
    10,
  ],
  ['that is late', [[305, 310]], -5],
  ['that is over long before', [[110, 115]], undefined],
  ['from before the fault', [[90, 310]], undefined],
])('the lead of an alarm %s', (_, spans, minutes) =>
  expect(leadSeconds(alarms(...spans), fault)).toBe(minutes && 60 * minutes),
);

test('a false alarm counts each half hour, from ten minutes after a fault', () => {
  const kept = counted(whileHealthy(alarms([10, 12], [200, 370]), [fault]));
  expect(kept.map(({ timeSeconds }) => timeSeconds / 60)).toEqual([10, 331, 361]);
});

test.each([thresholdRules, burnRateRules])(
  '%o is quiet on a healthy day, and pages for an outage',
  (rules) => {
    const history = simulateHistory({
      seed: 1,
      durationSeconds: 30 * 3600,
      faults: [
        { atSeconds: 27 * 3600, kinds: ['crash'], service: 'account-api', holdSeconds: 3600 },
      ],
    });
    const decisions = rules(history);
    const firstOf = (states) => decisions.find(({ state }) => states.includes(state)).timeSeconds;
    const deadline = deadlineOf(history.faults[0]);
    expect(firstOf(['warning', 'critical'])).toBeGreaterThan(deadline);
    expect(firstOf(['critical'])).toBeLessThan(deadline + 3600);
  },
);
