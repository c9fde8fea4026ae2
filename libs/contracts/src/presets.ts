import type { Config } from './config.ts';
import { MODALITIES } from './prediction.ts';

export const DEFAULT_PRESET: Config = {
  model: 'ltfp',
  preset: 'default',
  parent: null,
  seed: 7,
  labels: {
    entryService: [],
    horizonSeconds: 600,
    failureFrom: 'auto',
    slo: { latency: null, errorRatio: null },
    rule: { thresholds: 'perCase', sampleSeconds: 15, violations: 3, samples: 4 },
  },
  window: { stepSeconds: 5, seconds: 60, minSamples: 12, strideSeconds: 5 },
  features: {
    modalities: [...MODALITIES],
    keepModalities: null,
    normalisation: 'pooled',
    baseline: { seconds: 600, lagSeconds: 60, minSeconds: 50, minSamples: 4, holdSeconds: 1800 },
    differences: true,
    markEntry: true,
    maxChannels: 24,
    budget: null,
    ignoreServices: [
      'main',
      'istio-init',
      'istio-proxy',
      'passthroughcluster',
      'inboundpassthroughclusteripv4',
      'blackholecluster',
    ],
    missingShare: 0,
  },
  graph: { variant: 'hybrid', topK: 2, lagStrides: 3 },
  network: {
    hidden: 32,
    temporalLayers: 3,
    graphLayers: 2,
    dropout: 0.12,
    recentSeconds: 15,
    consistencyWeight: 0.1,
    dailyWeight: 0.5,
    skipConnection: true,
    blameCallees: true,
  },
  training: {
    backend: 'wasm',
    objective: 'faults',
    epochs: 20,
    windowsPerEpoch: 2400,
    batchSize: 32,
    learningRate: 0.006,
    schedule: 'oneCycle',
    responsibilityWeight: 0.5,
    cropStarts: true,
    dilutedShare: 0.33,
    plantedShare: 0.08,
    channelDropout: 0.1,
    edgeDropout: 0.1,
    anomalousShare: 0,
  },
  alarm: {
    warningsPerDay: null,
    criticalsPerDay: null,
    persistSeconds: 5,
    criticalPersistSeconds: 10,
    clearSeconds: 15,
    criticalHoldSeconds: 300,
  },
  split: { seed: 7, test: 0.15, validation: 0.2, folds: 3, maxCases: null },
};

/** Where the paper's text (its Table 2 and section 5.1) differs from the default. */
export const PAPER_PRESET = {
  labels: { rule: { thresholds: 'pooled' } },
  window: { stepSeconds: 2, seconds: 48, minSamples: 24, strideSeconds: 12 },
  features: { normalisation: 'global', markEntry: false, maxChannels: 180, budget: 180 },
  training: {
    objective: 'failures',
    windowsPerEpoch: null,
    learningRate: 0.001,
    schedule: 'constant',
    cropStarts: false,
    dilutedShare: 0,
    plantedShare: 0,
    channelDropout: 0,
    edgeDropout: 0,
  },
  alarm: { criticalHoldSeconds: 0 },
  split: { test: 0.3, validation: 0.15 },
};

/** Where the label-free models differ from the default. */
export const LABEL_FREE_PRESET = {
  features: { normalisation: 'daily' },
  network: { hidden: 16, graphLayers: 1 },
  training: {
    epochs: 8,
    windowsPerEpoch: 1000,
    batchSize: 8,
    learningRate: 0.01,
    plantedShare: 0.05,
  },
  alarm: { persistSeconds: 10 },
};

/** The graph-temporal paper states only its window and its rate, and reconstructs one sample. */
export const LABEL_FREE_PAPER_PRESET = {
  features: { normalisation: 'baseline' },
  window: { stepSeconds: 2, seconds: 60, minSamples: 30, strideSeconds: 4 },
  network: { graphLayers: 2, recentSeconds: 1, skipConnection: false, blameCallees: false },
  training: { learningRate: 0.001, schedule: 'constant' },
};
