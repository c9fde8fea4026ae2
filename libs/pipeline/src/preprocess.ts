import { capabilitiesOf, InputError } from '@forewarn/contracts';
import {
  dropValues,
  hasFailure,
  isForFitting,
  labelDataset,
  pooledCase,
  readDatasetFiles,
  requireEnoughCases,
  type Case,
} from '@forewarn/dataset';
import { parseModelFile, type TrainedModel } from '@forewarn/scoring';
import { rollup } from 'd3-array';
import { encode, prepareCase } from './artifacts.ts';
import { fitFeatures } from './fit-features.ts';
import type { Stage } from './stage.ts';

/** Reads, labels and splits the cases, puts them on the grid, and fits the feature schema. */
export const preprocess: Stage = {
  needs: [],
  reads: ({ model, parent, labels, window, features, split }) => ({
    learnsFrom: capabilitiesOf({ model }).learnsFrom,
    parent,
    labels,
    window,
    features,
    split,
  }),
  async run({ config, datasetDir, parentFile, onProgress }) {
    if (config.parent && !parentFile)
      throw new InputError(
        'config: "parent" names no intact model file. Choose a model with --from.',
      );
    const parent = parentFile && parseModelFile(parentFile, 'The parent model');
    const files = await readDatasetFiles(await datasetDir(), config, onProgress);
    requireEnoughCases(files, config);
    const dataset = labelDataset(files, config);
    if (parent) dataset.cases = withoutHoldingOut(dataset.cases, parent);
    const { dependencies, entry } = dataset;
    const { cases, features } = fitFeatures(dataset, config, parent?.features);
    const { plan } = features;
    const thinned = (c: Case): Case => ({
      ...c,
      recording: dropValues(
        c.recording,
        config.features.missingShare,
        plan.stepSeconds,
        config.split.seed,
      ),
    });
    return {
      artifact: encode({
        cases: cases.map((c) => prepareCase(pooledCase(thinned(c), features), plan)),
        dependencies,
        entryServices: entry.services,
        features,
        parent: parent && {
          config: parent.config,
          scoring: parent.scoring,
          members: parent.members,
          cases: parent.cases,
        },
      }),
      summary: {
        cases: Object.fromEntries(
          rollup(
            cases,
            (group) => group.length,
            (c) => c.role,
          ),
        ),
        incidents: cases.filter((c) => c.incident).length,
        failures: cases.filter(hasFailure).length,
        entryServices: entry.services,
        stepSeconds: plan.stepSeconds,
        channels: features.channels.map(({ modality, kind }) => `${modality}/${kind}`),
        skipped: files.skipped.map((note) => ({ case: note.case, reason: note.text })),
      },
    };
  },
};

/** A case that the parent learned from can neither set thresholds nor test. */
function withoutHoldingOut(cases: Case[], parent: TrainedModel): Case[] {
  const seen = new Set(parent.cases.filter(isForFitting).map((c) => c.fingerprint));
  const assigned = cases.map((c): Case =>
    seen.has(c.fingerprint) ? { ...c, role: 'train', fold: null } : c,
  );
  if (assigned.every(({ role }) => role === 'train' || role === 'test'))
    throw new InputError(
      'The parent model was trained on every case that could set the thresholds. Add cases that are new to it.',
    );
  return assigned;
}
