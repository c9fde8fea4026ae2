import { range } from 'd3-array';
import { expect, test } from 'vitest';
import { stepServices } from '../src/health/services.ts';
import { initialHealthState, problemsOf } from '../src/health/watch.ts';

/** Steps of a minute. `reports` has the minutes in which each service does. Returns each change. */
function changes(
  reports: Record<string, number[][]>,
  { expected = [], alarm = [0, 0], gap = [0, 0] } = {} as any,
) {
  const state = initialHealthState();
  const within =
    (minute) =>
    ([from, to]) =>
      minute >= from && minute < to;
  const found: string[] = [];
  let before: unknown[] = [];
  for (const minute of range(300)) {
    if (within(minute)(gap)) continue;
    const names = Object.keys(reports).filter((name) => reports[name]!.some(within(minute) as any));
    const values = ['web', ...names].map((name) => [name, 'metrics', 'cpu', 1]);
    // What a dead service still has.
    values.push(...Object.keys(reports).map((name) => [name, 'traces', 'span-rate', 0]));
    const suspects = within(minute)(alarm) ? ['web'] : [];
    const step = { timeSeconds: 60 * minute, seconds: 60, values } as any;
    stepServices(state.services, step, { silenceSeconds: 120, expected, suspects });
    const now = problemsOf(state).map(({ service }) => service ?? 'the rest');
    for (const name of now) if (!before.includes(name)) found.push(`${minute} +${name}`);
    for (const name of before) if (!now.includes(name as string)) found.push(`${minute} -${name}`);
    before = now;
  }
  return found;
}

// prettier-ignore
test.each([
  ['a removed service retires after an hour', { db: [[0, 100]] }, {}, ['102 +db', '160 -db']],
  ['a second one is reported on its own', { db: [[0, 100]], api: [[0, 120], [130, 300]] }, {}, ['102 +db', '122 +api', '130 -api', '160 -db']],
  ['time with an alarm on does not retire it', { db: [[0, 100]] }, { alarm: [100, 200] }, ['102 +db', '260 -db']],
  ['a short-lived name is never missed', { job: [[20, 25], [40, 45], [60, 65]] }, {}, []],
  ['a name is missed for no longer than it had reported', { pod: [[20, 41]] }, {}, ['43 +pod', '61 -pod']],
  ['one that was there at first counts, however new the monitor', { db: [[0, 6]] }, {}, ['8 +db', '11 -db']],
  ['an expected one stays retired until it reports again', { db: [[200, 203]] }, { expected: ['db'] }, ['2 +db', '60 -db', '205 +db', '263 -db']],
  ['a silent source is not held against a service', { db: [[0, 100], [151, 300]] }, { gap: [100, 150] }, []],
])('%s', (_, reports, circumstances, expected) => {
  expect(changes(reports, circumstances)).toEqual(expected);
});

test('hundreds that stop at once raise a bounded number of alerts', () => {
  const found = changes(Object.fromEntries(range(200).map((i) => [`s${i}`, [[0, 100]]])));
  expect(found.filter((change) => change.includes('+'))).toHaveLength(51);
  expect(found).toContain('102 +the rest');
});
