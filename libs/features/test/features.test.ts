import { DEFAULT_SCORING, mergeConfig, resolveConfig } from '@forewarn/contracts';
import { describe, expect, test } from 'vitest';
import {
  decisionOf,
  featureStep,
  fitFeatureSchema,
  initialFeatureState,
  layoutOf,
} from '../src/index.ts';
import { planSampling } from '../src/sampling-plan.ts';

const key = (name) => ({
  service: name.split('_')[0],
  modality: 'metrics',
  kind: name.split('_')[1],
});
const wobble = (t) => 10 + Math.sin(t * 12.9898);
const settingOf = (features) => ({ features, scoring: DEFAULT_SCORING });

const configOf = (settings: any = {}) =>
  resolveConfig(
    settings.preset ? settings : mergeConfig({ features: { normalisation: 'baseline' } }, settings),
  );

function schemaFor(sizes, settings = {}, stepSeconds = 5) {
  const config = configOf(settings);
  const series = Object.entries(sizes).map(([name, values]) => ({
    ...key(name),
    values: Float32Array.from([values].flat()),
  }));
  return fitFeatureSchema([{ series }], planSampling(config, stepSeconds), [], config.features);
}

/** Folds columns, given as functions of time, and returns the first service's inputs by time. */
function fold(schema, columns, seconds) {
  const [step, state, inputs] = [featureStep(settingOf(schema)), initialFeatureState(), {}];
  const series = Object.keys(columns).map(key);
  for (let t = 0; t <= seconds; t += schema.plan.stepSeconds) {
    step(state, { timeSeconds: t, series, values: Object.values(columns).map((f) => f(t)) });
    const frame = state.frames.at(-1);
    if (frame)
      inputs[t] = [...frame.inputs.metrics.values.subarray(0, layoutOf(schema).widths.metrics)];
  }
  return { inputs, state, step };
}

describe('a series against its own baseline', () => {
  const schema = schemaFor({ a_cpu: 10 });

  test('gives its level, difference, log ratio, size and presence', () => {
    const { inputs } = fold(schema, { a_cpu: (t) => (t < 300 ? 10 : 20) }, 305);
    const level = Math.asinh(10 / (0.02 * 10 + 0.1)) / 2;
    const size = Math.log(10.1 / 10) / 3;
    const close = (values) => values.map((value) => expect.closeTo(value, 5));
    expect(inputs[295]).toEqual(close([0, 0, 0, size, 1]));
    expect(inputs[300]).toEqual(close([level, level, Math.log(20.1 / 10.1), size, 1]));
    expect(inputs[305][1]).toBe(0);
  });

  test('stays abnormal through a long fault, and is normal at once on recovery', () => {
    const { inputs } = fold(
      schema,
      { a_cpu: (t) => wobble(t) * (t >= 700 && t < 2200 ? 5 : 1) },
      2200,
    );
    expect(inputs[2195][0]).toBeGreaterThan(2);
    expect(Math.abs(inputs[2200][0])).toBeLessThan(0.7);
  });

  test.each([
    [0.2, 0.5],
    [2, 1],
    [5, 2.5],
    [100, 8],
  ])('takes in a lasting shift by a factor of %d after %d hours', (factor, hours) => {
    const [held, usual] = [700 + hours * 3420, 1500 + hours * 3600];
    const { inputs } = fold(schema, { a_cpu: (t) => wobble(t) * (t >= 700 ? factor : 1) }, usual);
    expect(Math.abs(inputs[held][0])).toBeGreaterThan(1);
    expect(Math.abs(inputs[usual][0])).toBeLessThan(0.7);
  });

  test('does not take a start-up for what is usual', () => {
    const { inputs } = fold(schema, { a_cpu: (t) => wobble(t) * (t >= 100 ? 50 : 1) }, 240);
    expect(Math.abs(inputs[240][0])).toBeLessThan(1);
  });

  test('is the same in any unit', () => {
    const inUnit = (unit) =>
      fold(schemaFor({ a_cpu: 10 * unit }), { a_cpu: (t) => wobble(t) * unit }, 300).inputs[300];
    expect(inUnit(1e-6)).toEqual(inUnit(1e6).map((value) => expect.closeTo(value, 4)));
  });

  test('is masked in a gap, not zero', () => {
    const { inputs } = fold(schema, { a_cpu: (t) => (t === 300 ? NaN : 10) }, 305);
    expect(inputs[300]).toEqual([0, 0, 0, 0, 0]);
    expect([inputs[305][0], inputs[305][1], inputs[305][4]]).toEqual([0, 0, 1]);
  });
});

test.each(['a_workload', 'a_mem'])(
  'an error count beside %s that appears late is a rise from zero',
  (other) => {
    const schema = schemaFor({ a_error: 1, [other]: 10 });
    const run = (before) =>
      fold(schema, { a_error: (t) => (t < 300 ? before : 1), [other]: wobble }, 300).inputs;
    expect(run(NaN)).toEqual(run(0));
    expect(run(NaN)[295][4]).toBe(1);
    expect(run(NaN)[300][0]).toBeGreaterThan(2);
  },
);

test('there is no window while warming up, nor when telemetry stops', () => {
  const schema = schemaFor({ a_cpu: 10 });
  expect(decisionOf(fold(schema, { a_cpu: wobble }, 100).state, settingOf(schema)).reason).toBe(
    'warming up',
  );
  const { state, step } = fold(schema, { a_cpu: wobble }, 105);
  expect(decisionOf(state, settingOf(schema)).window).toHaveLength(12);
  step(state, { timeSeconds: 140, series: [], values: [] });
  expect(decisionOf(state, settingOf(schema)).reason).toBe('silent telemetry');
  step(state, { timeSeconds: 1e9, series: [key('b_cpu')], values: [1] });
  expect([decisionOf(state, settingOf(schema)).reason, ...state.services.keys()]).toEqual([
    'warming up',
    'b',
  ]);
});

test('durations are seconds, and at a coarse step every sample is a decision', () => {
  expect(planSampling(configOf({ window: { stepSeconds: 1 } }), 1)).toMatchObject({
    windowSamples: 60,
    strideSeconds: 5,
    baseline: { length: 600, lag: 60 },
  });
  expect(planSampling(configOf(), 60)).toMatchObject({
    stepSeconds: 60,
    windowSamples: 12,
    strideSeconds: 60,
    baseline: { length: 30, lag: 1, min: 4 },
  });
});

describe("the paper's features", () => {
  test('are z-scores from the training cases, and their differences', () => {
    const schema = schemaFor({ a_cpu: [8, 12] }, { preset: 'paper' }, 1);
    expect(fold(schema, { a_cpu: (t) => 10 + 2 * t }, 4).inputs[4]).toEqual([4, 2]);
  });

  test('are chosen from each service in turn, up to the budget', () => {
    const schema = schemaFor(
      { a_cpu: 1, a_mem: 1, a_socket: 1, b_cpu: 1, c_mem: 1 },
      { preset: 'paper', features: { budget: 4 } },
    );
    expect(schema.global.map((s) => `${s.service}_${s.kind}`).toSorted()).toEqual([
      'a_cpu',
      'a_mem',
      'b_cpu',
      'c_mem',
    ]);
  });
});
