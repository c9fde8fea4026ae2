import { DEFAULT_SCORING as scoring, resolveConfig } from '@forewarn/contracts';
import { planSampling } from '@forewarn/features';
import { randomLcg, randomNormal } from 'd3-random';
import { describe, expect, test } from 'vitest';
import { levelExceeded } from '../src/calibrate.ts';
import { alarmTiming, applyPolicy, calibrate, policyStep } from '../src/index.ts';

const config = resolveConfig();
const timing = alarmTiming(config, 5);
const features = { plan: planSampling(config, 5) } as any;
const healthy = (observations) => [{ observations, incident: null }];
const observation = (i, faultLogit, failureLogit, violating = false) => ({
  timeSeconds: 5 * i,
  violating,
  strain: null,
  signals: { faultLogit, failureLogit, ranking: [{ service: 'db', score: 1 }] },
});

// In: . quiet, f a fault, - a fading one, F a fault that will fail, r risk with no fault, v beyond the SLO, V that with a fault, ? no window, _ a gap.
test.each([
  ['one high decision warns, until three are low', '.f..f....', 'owwwwwwoo'],
  [
    'a signal just under the threshold keeps a warning, and raises none',
    '--f----...-',
    'oowwwwwwwoo',
  ],
  ['a failure predicted once is no page', 'fFfF', 'wwww'],
  ['twice in a row is', 'ffFFFfff', 'wwwccccc'],
  ['a page that comes and goes stays on', 'FFfffffFFfffffF', 'wcccccccccccccc'],
  [
    'it falls to a warning after five minutes more without the signs',
    `FFfffffFF${'f'.repeat(64)}`,
    `w${'c'.repeat(70)}ww`,
  ],
  ['a gap does not count toward those', `FFffff${'_'.repeat(70)}f`, `wccccc${'u'.repeat(70)}c`],
  ['its hold ends with the alarm, and is not passed to the next', 'FFffff...f', 'wcccccccow'],
  ['a breach that comes and goes during a fault is one page', 'VVVVVVVVVffffff', 'wwwwwwwwccccccc'],
  ['a gap is no recovery, and no alarm', '_f____....._', 'owuuuuwwwwoo'],
  ['risk alone is not', 'rrrr', 'oooo'],
  ['silence is unknown, and an alarm outlasts it', '?FF??....', 'uwcuuccoo'],
  ['so does a breach of the SLO', 'vvvvvvvvv______v', 'oooooooocuuuuuuc'],
  ['a breached SLO is critical whatever the model says', 'vvvvvvvvv....', 'oooooooocccco'],
])('%s', (_, input, expected) => {
  const observations = [...input].map((letter, i) =>
    letter === '?'
      ? { timeSeconds: 5 * i, violating: false, reason: 'silent telemetry' }
      : letter === '_'
        ? { ...observation(i, -1, -1), emptyRow: true }
        : observation(
            i,
            { f: 1, F: 1, V: 1, '-': -0.2 }[letter] ?? -1,
            'Fr'.includes(letter) ? 1 : -1,
            'vV'.includes(letter),
          ),
  );
  const predictions = [
    ...applyPolicy(
      policyStep(
        {
          thresholds: { warning: 0, clear: -0.5, critical: 0 },
          riskModel: null,
          features,
          scoring,
        },
        timing,
      ),
      observations,
    ),
  ];
  expect(predictions.map((p) => p.state[0]).join('')).toBe(expected);
});

test('thresholds fitted on healthy days hold their budget on other days', () => {
  const noise = randomNormal.source(randomLcg(1))(0, 2);
  const days = (count) =>
    Array.from({ length: count * 17_280 }, (_, i) => observation(i, noise(), noise()));
  const stated = resolveConfig({ alarm: { warningsPerDay: 12 } });
  const calibration = calibrate(healthy(days(5)), stated, 5, scoring);
  const states = [
    ...applyPolicy(
      policyStep({ ...calibration, features, scoring }, alarmTiming(stated, 5)),
      days(10),
    ),
  ].map((p) => p.state);
  const perDay = states.filter((state, i) => state !== 'ok' && states[i - 1] === 'ok').length / 10;
  expect(perDay).toBeGreaterThan(8);
  expect(perDay).toBeLessThan(16);
});

test('the default budget tightens as healthy time grows', () => {
  const noise = randomNormal.source(randomLcg(2))(0, 3);
  const thresholds = (hours, alarm) => {
    const stretch = (stretches[hours] ??= Array.from({ length: hours * 720 }, (_, i) =>
      observation(i, noise(), noise()),
    ));
    return calibrate(healthy(stretch), resolveConfig({ alarm, preset: 'paper' }), 5, scoring)
      .thresholds;
  };
  const stretches = {};
  expect(thresholds(3, {})).toEqual(thresholds(3, { warningsPerDay: 12, criticalsPerDay: 2 }));
  expect(thresholds(24, {})).toEqual(thresholds(24, { warningsPerDay: 1.5, criticalsPerDay: 1 }));
  expect(thresholds(96, {})).toEqual(thresholds(96, { warningsPerDay: 1, criticalsPerDay: 0.5 }));
});

test('with too little healthy time to count alarms in, the tail is extended past what was seen', () => {
  // The expected order statistics of 30 exponential draws, of which 1 in 300 passes log 300.
  let peak = 0;
  const peaks = Array.from({ length: 30 }, (_, i) => (peak += 1 / (30 - i)));
  expect(levelExceeded(peaks, 0.1, scoring.calibration)).toBeCloseTo(Math.log(300), 0);
});

test('rare bursts set the level, however many quiet peaks there are', () => {
  const quiet = Array.from({ length: 1000 }, (_, i) => i / 1000);
  const bursts = Array.from({ length: 10 }, (_, i) => 2 + i / 2);
  expect(levelExceeded([...quiet, ...bursts], 1.5, scoring.calibration)).toBeGreaterThan(4);
});

const steady = (hours, faultLogit) =>
  Array.from({ length: hours * 720 }, (_, i) => observation(i, faultLogit, -9));
const warningAt = (cases, alarm = {}) =>
  calibrate(cases, resolveConfig({ alarm }), 5, scoring).thresholds.warning;

test('a quiet model still needs its floors to alarm, and no healthy time is refused', () => {
  const { thresholds } = calibrate(
    healthy(steady(1, -9)),
    resolveConfig({ alarm: { warningsPerDay: 12 } }),
    5,
    scoring,
  );
  expect(thresholds.warning).toBe(1.5);
  expect(1 / (1 + Math.exp(-thresholds.critical))).toBeCloseTo(0.6);
  expect(() => calibrate(healthy([]), config, 5, scoring)).toThrow(/no healthy time/);
});

test('in one healthy hour, a single odd minute moves the default threshold little', () => {
  const hour = steady(1, 0).with(100, observation(100, 12, -9));
  expect(warningAt(healthy(hour), { warningsPerDay: 12 })).toBeGreaterThan(4);
  expect(warningAt(healthy(hour)) - warningAt(healthy(steady(1, 0)))).toBeLessThan(1);
});

test('the default threshold stays above a signal that is always high, and within reach of weak faults', () => {
  expect(warningAt(healthy(steady(1, 9)))).toBeGreaterThanOrEqual(9);
  const incident = { startSeconds: 0, healthyUntilSeconds: 0, failureSeconds: null };
  const weak = [...healthy(steady(1, 0)), { observations: steady(0.1, 3), incident }];
  expect(warningAt(weak)).toBeLessThan(3);
  expect(warningAt(healthy(steady(1, 0)))).toBeGreaterThan(4);
  expect(warningAt(healthy(steady(8, 0)))).toBe(3);
});

test('forecasts in healthy time do not raise the threshold above all forecasts', () => {
  const outlook = { service: 'a', kind: 'mem', limit: 1, leftSeconds: 3600 };
  const forecast = steady(8, 10).map((o) => ({ ...o, signals: { ...o.signals, outlook } }));
  expect(warningAt([...healthy(steady(8, 0)), ...healthy(forecast)])).toBe(3);
});

describe('with no labels', () => {
  const reaching = (...levels) =>
    levels.map((level) => () => [{ observations: steady(0.1, level) }]);
  const warningOf = (hours, severe, alarm = {}) =>
    calibrate(
      healthy(steady(hours, 0)),
      resolveConfig({ model: 'anomaly', alarm }),
      5,
      scoring,
      severe,
    ).thresholds.warning;
  const floor = scoring.floors.warning;

  test('the threshold starts near severe faults, and falls as healthy time shows that it may', () => {
    // A tenth of the way to a fault of 10 is left, and 4 hours are trusted by half.
    expect(warningOf(4, [reaching(10)])).toBeCloseTo((9 + floor) / 2);
    expect(warningOf(1, [reaching(10)])).toBeCloseTo(0.8 * 9 + 0.2 * floor);
    expect(warningOf(1, [reaching(10)], { warningsPerDay: 12 })).toBe(floor);
  });

  test('the least slowdown bounds the threshold, and of other kinds only the largest fault', () => {
    expect(warningOf(4, [reaching(10, 20), reaching(2, 30)])).toBeCloseTo((9 + floor) / 2);
    expect(warningOf(4, [reaching(10, 20), reaching(2, 5)])).toBeCloseTo((4.5 + floor) / 2);
  });
});

test('an hour of unlabelled trouble in a day does not put the threshold above real faults', () => {
  const day = [...healthy(steady(23, 0)), ...healthy(steady(1, 14))];
  const incident = { startSeconds: 0, healthyUntilSeconds: 0, failureSeconds: null };
  expect(warningAt(day)).toBeGreaterThan(12);
  expect(warningAt([...day, { observations: steady(0.1, 10), incident }])).toBeLessThanOrEqual(7.5);
  const planted = [[() => [{ observations: steady(0.1, 10) }]]];
  expect(calibrate(day, resolveConfig(), 5, scoring, planted).thresholds.warning).toBeLessThan(10);
});
