import { figuresSchema } from '@forewarn/contracts';
import { expect, test } from 'vitest';
import { formatMetrics } from '../src/figures-table.ts';
import { formatChanges } from '../src/prediction-table.ts';
import { formatShadowComparison } from '../src/shadow-table.ts';

test('with no incidents, the figures are only those that were measured', () => {
  const none = Object.fromEntries(
    Object.keys(figuresSchema.shape.baseline.shape).map((name) => [name, null]),
  );
  const scores = { ...none, falseAlarmsPerHour: 0.5 };
  const validation = {
    ...scores,
    cases: 3,
    failing: 0,
    healthyHours: 1,
    coverage: 1,
    falseAlarmsPerHourUpper95: 3,
    intervals: none,
    baseline: { ...none, falseAlarmsPerHour: 30, riskBrier: 0 },
    references: { rule: { ...scores, name: 'ratio' }, prior: { hit1: null } },
  };
  const text = formatMetrics({ validation, test: null } as any);
  expect(text).toMatch(/validation +ratio +baseline\nfalseAlarmsPerHour +0.5 +0.5 +30\ncases /);
  expect(text).not.toMatch(/ -( |$)|prior/m);
  expect(text).toContain('No validation case has a failure');
});

test('an alarm names its first three suspects', () => {
  const ranking = ['a', 'b', 'c', 'd'].map((service, i) => ({ service, score: 0.4 - i / 10 }));
  expect(formatChanges([{ time: 't', state: 'warning', risk: null, ranking }])).toContain(
    ' a (0.40), b (0.30), c (0.20)\n',
  );
});

const at = (minute) => `2024-03-01T14:${minute}:00Z`;

test('an alarm shows its forecast when that appears, its release and how it spread', () => {
  const evidence = {
    signals: [],
    path: ['db', 'web'],
    since: at(13),
    release: { service: 'db', time: at(10) },
    spread: [
      { service: 'db', time: at(13) },
      { service: 'web', time: at(14) },
    ],
  };
  const alarm: any = {
    state: 'warning',
    risk: 0.5,
    ranking: [{ service: 'db', score: 1 }],
    evidence,
  };
  const forecast = { service: 'db', kind: 'mem', limit: 512, time: at(56) };
  const text = formatChanges([
    { ...alarm, time: at(15) },
    { ...alarm, time: at(16), forecast },
    { ...alarm, time: at(17), forecast },
  ]);
  expect(text.split('\n').slice(5, -1)).toEqual([
    expect.stringContaining(`${at(16)}  warning`),
    `    forecast: db mem reaches its limit of 512 in about 40 min, at ${at(56)}`,
    '    path to users: db <- web',
    `    began 3 min after db was released, at ${at(10)}`,
    `    spread: db (${at(13)}), web (${at(14)})`,
  ]);
});

test.each([
  [null, 'the same in 90.0%. The two never alarmed at the same time.'],
  [0.5, 'the same in 90.0%, and the first suspect in 50.0% of those where both alarm.'],
])('a shadow whose suspects agree in %s is compared in a whole sentence', (sameSuspect, text) => {
  const side = { alarms: 1, alarmingShare: 0.1 };
  const span = { version: 2, decisions: 10, from: 'a', to: 'b', incidents: [] };
  expect(
    formatShadowComparison({
      ...span,
      sameState: 0.9,
      sameSuspect,
      production: side,
      shadow: side,
    }),
  ).toContain(text);
});
