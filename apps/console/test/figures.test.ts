import { expect, test } from 'vitest';
import { describeYardstick, withFigureWords } from '../src/evaluation/figures.ts';

test.each([
  ['it is worse (hit1 goes from 1 to 0)', 'it is worse (“Right service first” goes from 1 to 0)'],
  [
    'trial 2 succeeded, detection.hit1 0.5',
    'trial 2 succeeded, “Detection by window: right service first” 0.5',
  ],
  [
    'none of warned, mrr can be measured',
    'none of “Failures warned of”, “Mean reciprocal rank” can be measured',
  ],
  ['the share warned of goes from 1 to 0', 'the share warned of goes from 1 to 0'],
  ['there is no dataset "hit1"', 'there is no dataset "hit1"'],
])('the key in %j is put in words', (message, shown) => {
  expect(withFigureWords(message)).toBe(shown);
});

test('a headline is set beside the rule or chance, and never beside an alarm that is always on', () => {
  const figures: any = { baseline: { warned: 1, hit1: 0.1 } };
  expect(describeYardstick(figures, 'warned')).toBeUndefined();
  expect(describeYardstick(figures, 'hit1')).toBe('by chance: 0.10');
  const withRule = { ...figures, references: { rule: { warned: 0.5 } } };
  expect(describeYardstick(withRule, 'warned')).toBe('a simple rule: 0.50');
});
