import { DEFAULT_SCORING } from '@forewarn/contracts';
import { randomLcg, randomNormal } from 'd3-random';
import { expect, test } from 'vitest';
import { budgetStep, initialBudgetState } from '../src/budget.ts';

const THRESHOLD = 5;

/** The alarms a day in the last ten of twenty days, at a decision every five minutes. */
function watch(signalAt, perDay, isCritical = false) {
  const step = budgetStep(THRESHOLD, perDay, 300, DEFAULT_SCORING.budget);
  const state = initialBudgetState();
  let alarms = 0;
  for (let i = 0; i < 20 * 288; i++) {
    const signal = signalAt(i);
    const isAlarm = signal > THRESHOLD * (1 + state.shift);
    if (isAlarm && i >= 10 * 288) alarms++;
    step(state, { timeSeconds: 300 * i, signal, isAlarm, isCritical: isAlarm && isCritical });
  }
  return { perDay: alarms / 10, threshold: THRESHOLD * (1 + state.shift) };
}
const noise = (deviation) => randomNormal.source(randomLcg(0.7))(0, deviation);

test.each([1, 4])(
  'a noisy system comes near a budget of %i a day, from 10 at a fixed threshold',
  (budget) => {
    const { perDay } = watch(noise(2.75), budget);
    expect(perDay).toBeGreaterThan(budget / 2);
    expect(perDay).toBeLessThan(budget * 2);
  },
);

test('however noisy or quiet the system, the threshold stays within its bounds', () => {
  expect(watch(noise(9), null).threshold).toBeLessThanOrEqual(8);
  expect(watch(noise(0.1), null).threshold).toBeCloseTo(3, 1);
});

test('faults that paged do not raise it', () => {
  const outages = (i) => (i % 100 < 5 ? 12 : 4.5);
  expect(watch(outages, null).threshold).toBeGreaterThan(7.5);
  expect(watch(outages, null, true).threshold).toBeLessThan(THRESHOLD);
});
