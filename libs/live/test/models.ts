// Three small models, and what replaying the rig's case through them gives.
import { mergeConfig, predictionSchema, resolveConfig } from '@forewarn/contracts';
import { runPipeline } from '@forewarn/pipeline';
import { loadScorer, parseModelFile } from '@forewarn/scoring';
import { SLO, writeDataset } from '@forewarn/simulator';
import { folderWith } from '@forewarn/test/folders.ts';
import { caseDir, small } from './rig.ts';

const datasetDir = folderWith();
await writeDataset(datasetDir, { seed: 1, incidents: 8, healthy: 2, ...small });

async function train(settings = {}) {
  const quick = {
    network: { hidden: 8 },
    training: { epochs: 3, windowsPerEpoch: 512, learningRate: 0.02 },
    split: { folds: 2 },
    // However little so short a training teaches, a breach of this raises an alarm.
    labels: { slo: { latency: SLO.latencyP90Seconds } },
  };
  const { modelFile } = await runPipeline(datasetDir, resolveConfig(mergeConfig(quick, settings)));
  return modelFile;
}

export const first = await train();
const coarser = { seed: 8, window: { stepSeconds: 10, strideSeconds: 10, minSamples: 6 } };
export const second = await train(coarser);
/** With an input for each kind of metric, where the others are pooled. */
export const perKind = await train({ ...coarser, features: { normalisation: 'baseline' } });

export async function offline(bytes) {
  const scorer = await loadScorer(parseModelFile(bytes));
  const predictions = [...scorer.score('case', (await scorer.read(caseDir)).recording)];
  scorer.dispose();
  return predictions;
}
export const expected = await offline(first);

/** A monitor's scores without what a replay lacks. */
export const bare = (scores) => scores.map((score) => predictionSchema.parse(score));
