import { readFileSync } from 'node:fs';
import { DEFAULT_SCORING } from '@forewarn/contracts';
import {
  initialStreamState,
  loadScorer,
  openCase,
  parseModelFile,
  serialiseModel,
} from '@forewarn/scoring';
import { countRareLines, rowsOf, toTimeline } from '@forewarn/telemetry';
import { range } from 'd3-array';
import { expect, onTestFinished, test } from 'vitest';
import {
  CASE_DIR,
  CULPRIT,
  MODEL_NAMES,
  modelPath,
  RELEASE,
  releasedPredictions,
} from './fixtures.ts';

const open = (name) => openCase(parseModelFile(readFileSync(modelPath(name))), CASE_DIR);

async function predict({ model, recording }) {
  const scorer = await loadScorer(model);
  const predictions = [...scorer.score('case', recording)];
  scorer.dispose();
  return predictions;
}

test.each(['metrics', 'paper', 'anomaly'] as const)(
  `the %s model of ${RELEASE} gives the predictions that it gave`,
  async (name) => {
    const predictions = await predict(await open(name));
    expect(predictions).toEqual(releasedPredictions(name));
    expect(predictions.some(({ evidence }) => evidence?.signals.length)).toBe(true);
  },
);

test('so does the default model, but that its ranking takes spans and log lines for traffic', async () => {
  const { model, recording } = await open('default');
  const released = releasedPredictions('default');
  const alarmOf = ({ time, state, risk }) => [time, state, risk];
  const today = await predict({ model, recording });
  expect(today.map(alarmOf)).toEqual(released.map(alarmOf));
  expect(today).not.toEqual(released);

  // Under unknown names they count as they did, which shows that nothing else differs.
  const rename = (series) => ({
    ...series,
    kind: series.kind.replace(/^(spans|log-lines)$/, 'unknown-$1'),
  });
  const counted = countRareLines(recording, new Set(model.features.usualTemplates));
  const renamed = await predict({
    model: {
      ...model,
      features: { ...model.features, channels: model.features.channels.map(rename) },
    },
    recording: { ...counted, series: counted.series.map(rename) },
  });
  expect(JSON.parse(JSON.stringify(renamed).replaceAll('unknown-', ''))).toEqual(released);
});

test.each(MODEL_NAMES)(
  "the %s model keeps all that it held, and survives a save in today's format",
  (name) => {
    const bytes = readFileSync(modelPath(name));
    const model = parseModelFile(bytes);
    const saved = serialiseModel(model);
    const [before, after] = [bytes, saved].map((file) =>
      JSON.parse(new TextDecoder().decode(file)),
    );
    expect(after.model).toMatchObject(before.model);
    expect(after.formatVersion).toBeGreaterThan(before.formatVersion);
    expect(parseModelFile(saved)).toEqual(model);
  },
);

test('other defaults alter no stored model', async () => {
  const defaults = structuredClone(DEFAULT_SCORING);
  onTestFinished(() => void Object.assign(DEFAULT_SCORING, defaults));
  for (const group of Object.values(DEFAULT_SCORING))
    for (const name of Object.keys(group)) group[name] = NaN;
  for (const name of ['metrics', 'anomaly'] as const)
    expect(await predict(await open(name))).toEqual(releasedPredictions(name));
});

test.each([
  ['its culprit', (service) => service === CULPRIT],
  ['all telemetry', () => true],
])(
  'an alarm of a stored model outlasts 15 minutes without %s, however its rows come',
  async (_, isSilent) => {
    const { model, recording } = await open('metrics');
    const rows = [...rowsOf(toTimeline(recording, model.features.plan.stepSeconds))];
    const last = rows.at(-1)!;
    const later = range(1, 240).map((i) => ({
      ...last,
      timeSeconds: last.timeSeconds + 5 * i,
      values: last.series.map(({ service }, s) =>
        i <= 180 && isSilent(service) ? NaN : last.values[s]!,
      ),
    }));
    const scorer = await loadScorer(model, { evidence: false });
    onTestFinished(scorer.dispose);
    const predictions = [...scorer.step(initialStreamState(), [...rows, ...later])];
    const known = predictions.slice(-later.length - 1).filter(({ state }) => state !== 'unknown');
    expect(new Set(known.map(({ state, ranking }) => `${state} ${ranking[0]!.service}`))).toEqual(
      new Set([`critical ${CULPRIT}`]),
    );

    // A monitor takes them one by one.
    const state = initialStreamState();
    expect([...rows, ...later].flatMap((row) => [...scorer.step(state, [row])])).toEqual(
      predictions,
    );
  },
);
