import { fineTuningConfig, isAlarm, resolveConfig } from '@forewarn/contracts';
import { loadScorer, parseModelFile, readEvaluation } from '@forewarn/scoring';
import { readCase } from '@forewarn/telemetry';
import { folderWith } from '@forewarn/test/folders.ts';
import { range } from 'd3-array';
import { randomLcg } from 'd3-random';
import { expect, test } from 'vitest';
import { runPipeline } from '../src/index.ts';

const T = 1_700_000_000;

/** Two services with 5% of noise. `slowdown` multiplies web's latency at each second. */
function recorded(seconds, slowdown = (_second) => 1) {
  const random = randomLcg(0.3);
  const noisy = (level) => level * (1 + 0.05 * random());
  const rows = range(0, seconds, 5).map((second) =>
    [T + second, noisy(0.1 * slowdown(second)), noisy(50), noisy(0.02), noisy(30)].join(),
  );
  return folderWith({
    'a/metrics.csv': ['time,web_latency,web_workload,db_latency,db_cpu', ...rows].join('\n'),
  });
}

const train = async (dir, settings = {}) =>
  (await runPipeline(dir, resolveConfig({ model: 'ratio', ...settings }))).modelFile;

async function warnsOf(modelFile, factor) {
  const dir = recorded(1020, (second) => (second >= 900 ? factor : 1));
  const scorer = await loadScorer(parseModelFile(modelFile));
  const predictions = [...scorer.score('a', (await readCase(`${dir}/a`)).recording)];
  scorer.dispose();
  return predictions.some(({ state }) => isAlarm(state));
}

test('the size that a model is said to warn at is where scoring begins to warn', async () => {
  const modelFile = await train(recorded(3600));
  const sensitivity = readEvaluation(modelFile).sensitivity!;
  expect(sensitivity.map(({ kind, plantings }) => [kind, plantings])).toEqual([
    ['latency', 5],
    ['errors', 5],
    ['resources', 5],
  ]);
  const warnsAt = sensitivity[0]!.warnsAt!;
  expect(await warnsOf(modelFile, 1.1 * warnsAt)).toBe(true);
  expect(await warnsOf(modelFile, warnsAt / 1.35)).toBe(false);
});

test.each([{}, { alarm: { warningsPerDay: 0.1 } }])(
  'a noisy minute does not put the threshold above real faults, with %j',
  async (settings) => {
    const noisy = recorded(3600, (second) => (second >= 2000 && second < 2060 ? 500 : 1));
    const modelFile = await train(noisy, settings);
    expect(readEvaluation(modelFile).sensitivity![0]!.warnsAt).toBeLessThanOrEqual(5);
    expect(await warnsOf(modelFile, 7)).toBe(true);
  },
);

const wild = () => recorded(3600, (second) => (second % 400 >= 370 ? 5000 : 1));

test('a model whose healthy time is wilder than any fault fails, and says why', async () => {
  await expect(train(wild())).rejects.toThrow(
    /deaf.*does not warn even at 20 times the usual latency.*Label or remove the trouble/,
  );
});

test("a fine-tuned model keeps its parent's thresholds instead", async () => {
  const parentFile = await train(recorded(1200));
  const parent = parseModelFile(parentFile);
  const config = fineTuningConfig(parent.config, 'a'.repeat(64), {});
  const { modelFile } = await runPipeline(wild(), config, undefined, parentFile);
  expect(readEvaluation(modelFile).keptParent).toBe('deaf');
  expect(parseModelFile(modelFile).thresholds).toEqual(parent.thresholds);
  expect(await warnsOf(modelFile, 7)).toBe(true);
});
