// No number in a model file's `scoring` record is for show. The release's files serve as trained models.
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_SCORING, resolveConfig, scoringSchema } from '@forewarn/contracts';
import {
  alarmTiming,
  applyPolicy,
  policyStep,
  calibrate,
  loadScorer,
  openCase,
  parseModelFile,
  recognise,
} from '@forewarn/scoring';
import { range } from 'd3-array';
import { randomLcg, randomNormal } from 'd3-random';
import { expect, test } from 'vitest';
import { CASE_DIR, CULPRIT, modelPath } from './fixtures.ts';

const open = (name) => openCase(parseModelFile(readFileSync(modelPath(name))), CASE_DIR);
const [metrics, paper, anomaly] = [
  await open('metrics'),
  await open('paper'),
  await open('anomaly'),
];

const withValues = ({ model, recording }, change) => ({
  model,
  recording: {
    ...recording,
    series: recording.series.map((s) => ({
      ...s,
      values: s.values.map((value, row) => change(s, value, row)),
    })),
  },
});
const withModel = ({ model, recording }, change) => ({ model: { ...model, ...change }, recording });
const withScoring = (opened, group, change) => {
  const { scoring } = opened.model;
  return withModel(opened, { scoring: { ...scoring, [group]: { ...scoring[group], ...change } } });
};

/** A situation has a record, and an outcome under any record. */
const predicting = ({ model, recording }, evidence = false) => ({
  scoring: model.scoring,
  async outcome(scoring) {
    const scorer = await loadScorer({ ...model, scoring }, { evidence });
    const predictions = [...scorer.score('case', recording)];
    scorer.dispose();
    return predictions;
  },
});

function calibrating(hours, mean, faultLogit, settings = {}) {
  const noise = randomNormal.source(randomLcg(1))(mean, 2);
  const observed = (i, logit) => ({
    timeSeconds: 60 * i,
    strain: 0.1,
    faultAgeSeconds: 0,
    signals: { faultLogit: logit, failureLogit: logit },
  });
  const incident = { startSeconds: 0, healthyUntilSeconds: 0, failureSeconds: 300 };
  const cases = [
    { incident: null, observations: range(60 * hours).map((i) => observed(i, noise())) },
    { incident, observations: range(5).map((i) => observed(i, faultLogit)) },
  ] as any;
  const config = resolveConfig(settings);
  return { scoring: DEFAULT_SCORING, outcome: (scoring) => calibrate(cases, config, 60, scoring) };
}

/** The model turns to a victim, which has moved as far as the suspect. */
const following = (lesserScore) => ({
  scoring: DEFAULT_SCORING,
  outcome(scoring) {
    const { model } = metrics;
    const observations = range(30).map((i) => {
      const ranking = (i < 20 ? ['a', 'b'] : ['b', 'a']).map((service, place) => ({
        service,
        score: place ? lesserScore : 0.9,
        movement: service === 'a' && i >= 20 ? 2.5 : 3,
      }));
      return {
        timeSeconds: 5 * i,
        strain: null,
        signals: { faultLogit: 12, failureLogit: -12, ranking },
      };
    });
    const step = policyStep({ ...model, scoring }, alarmTiming(model.config, 5));
    return [...applyPolicy(step, observations as any)];
  },
});

/** Days of noise at a decision every five minutes, under the default record. */
const watching = (mean, spread, isRisky = false) => ({
  scoring: DEFAULT_SCORING,
  outcome(scoring) {
    const { model } = metrics;
    const noise = randomNormal.source(randomLcg(1))(mean, spread);
    const observations = range(20 * 288).map((i) => ({
      timeSeconds: 300 * i,
      strain: null,
      faultAgeSeconds: 0,
      signals: {
        faultLogit: noise() + (i > 19 * 288 ? 2 : 0),
        failureLogit: isRisky ? noise() - mean : -12,
        ranking: [{ service: 'a', score: 1 }],
      },
    }));
    const features = { ...model.features, plan: { ...model.features.plan, strideSeconds: 300 } };
    const thresholds = { warning: 5, clear: 4, critical: 0.4 };
    const step = policyStep(
      { ...model, features, thresholds, scoring },
      alarmTiming(model.config, 300),
    );
    return [...applyPolicy(step, observations as any)].map(({ state }) => state);
  },
});

const usual = predicting(metrics);
const calibrations = [
  calibrating(1, 0, 12),
  calibrating(1, -9, 4),
  calibrating(12, 3, 12),
  calibrating(12, -9, 12),
  calibrating(60, 3, 12),
  calibrating(1, -9, 12, { alarm: { warningsPerDay: 12 } }),
  calibrating(18, 3, 12, { preset: 'paper' }),
  calibrating(60, 3, 12, { preset: 'paper' }),
];
const gaps = withValues(metrics, ({ kind }, value, row) =>
  (row > 25 && row < 36) || (row > 45 && ['cpu', 'mem'].includes(kind)) ? NaN : value,
);
const halfRenamed = {
  ...metrics.recording,
  series: metrics.recording.series.map((s) =>
    s.service === 'gateway' ? { ...s, service: 'new' } : s,
  ),
};
// The fault is out of sight for about a minute, with its healthy start played in its place.
const lull = withValues(metrics, ({ values }, value, row) =>
  row > 80 && row < 100 ? values[row - 60] : value,
);
const erring = withValues(metrics, ({ kind }, value, row) =>
  kind === 'error' && row > 50 ? 9 : value,
);
const vanished = withValues(metrics, ({ service, values }, value, row) =>
  row > 90 ? (service === CULPRIT ? NaN : values[row % 40]) : value,
);
const shortHold = withModel(metrics, {
  features: {
    ...metrics.model.features,
    plan: {
      ...metrics.model.features.plan,
      baseline: { ...metrics.model.features.plan.baseline, hold: 3 },
    },
  },
});

const SITUATIONS = {
  baseline: [usual, predicting(shortHold)],
  inputs: [usual, predicting(paper)],
  silence: [predicting(gaps)],
  reconstruction: [predicting(anomaly)],
  ranking: [usual],
  faults: [predicting(vanished), predicting(lull), following(0.005), following(0.05)],
  strain: [
    predicting(withScoring(metrics, 'strain', { historySeconds: 25, minHistorySamples: 5 })),
  ],
  limits: [
    usual,
    predicting(withScoring(metrics, 'limits', { deviations: 0.01, minLatencyFactor: 0.1 })),
    predicting(erring),
  ],
  risk: [
    usual,
    predicting(withModel(metrics, { entryServices: [] })),
    predicting(lull),
    ...calibrations,
    watching(9, 3, true),
  ],
  budget: [watching(0, 3), watching(0, 1)],
  calibration: calibrations,
  floors: calibrations,
  evidence: [predicting(metrics, true)],
  adaptation: [
    {
      scoring: DEFAULT_SCORING,
      outcome: (scoring) => Boolean(recognise({ ...metrics.model, scoring }, halfRenamed)),
    },
  ],
};

async function hasEffect(group, name) {
  for (const situation of SITUATIONS[group]) {
    const { scoring, outcome } = situation;
    situation.expected ??= await outcome(scoring);
    const value = scoring[group][name];
    const others = Array.isArray(value)
      ? [value.map((x) => x + 1)]
      : [0, 10 * value, 2 * value, 1, 0.7 * value];
    for (const other of others) {
      const changed = scoringSchema.safeParse({
        ...scoring,
        [group]: { ...scoring[group], [name]: other },
      }).data;
      if (changed && !isDeepStrictEqual(await outcome(changed), situation.expected)) return true;
    }
  }
  return false;
}

test.each(Object.keys(DEFAULT_SCORING))(
  'each number in `%s` changes predictions, or the thresholds behind them',
  async (group) => {
    const idle: string[] = [];
    for (const name of Object.keys(DEFAULT_SCORING[group]))
      if (!(await hasEffect(group, name))) idle.push(name);
    expect(idle).toEqual([]);
  },
);
