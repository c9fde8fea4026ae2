import { z } from 'zod';
import { MODALITIES } from './prediction.ts';

const seconds = z.number().min(0).max(604_800);
const seed = z.int().min(0).max(2_147_483_647);
const serviceName = z.string().trim().toLowerCase().min(1);
const serviceNames = z.preprocess(
  (value) => (typeof value === 'string' ? [value] : value),
  z.array(serviceName),
);

const labels = z.strictObject({
  entryService: serviceNames,
  horizonSeconds: seconds.positive(),
  failureFrom: z.enum(['auto', 'labels', 'start']),
  slo: z.strictObject({
    latency: z.number().positive().nullable(),
    errorRatio: z.number().min(0).max(1).nullable(),
  }),
  rule: z
    .strictObject({
      thresholds: z.enum(['perCase', 'pooled']),
      sampleSeconds: seconds.min(1),
      violations: z.int().min(1).max(100),
      samples: z.int().min(1).max(100),
    })
    .refine((rule) => rule.violations <= rule.samples, 'violations must not exceed samples'),
});

const MAX_WINDOW_SAMPLES = 256;
const window = z
  .strictObject({
    stepSeconds: z.int().min(1).max(3600),
    seconds: seconds.positive(),
    minSamples: z.int().min(1).max(MAX_WINDOW_SAMPLES),
    strideSeconds: seconds.positive(),
  })
  .refine(
    (w) => w.seconds / w.stepSeconds <= MAX_WINDOW_SAMPLES,
    `seconds / stepSeconds must be at most ${MAX_WINDOW_SAMPLES}`,
  );

const modalities = z.preprocess(
  (value) => (typeof value === 'string' ? value.split(/\s*,\s*/) : value),
  z.array(z.enum(MODALITIES)).min(1),
);

const features = z.strictObject({
  modalities,
  keepModalities: modalities.nullable(),
  normalisation: z.enum(['baseline', 'global']),
  baseline: z
    .strictObject({
      seconds: seconds.positive(),
      lagSeconds: seconds,
      minSeconds: seconds.positive(),
      minSamples: z.int().min(2).max(1000),
      holdSeconds: seconds,
    })
    .refine((b) => b.minSeconds <= b.seconds, 'minSeconds must not exceed seconds'),
  differences: z.boolean(),
  markEntry: z.boolean(),
  maxChannels: z.int().min(1).max(256),
  budget: z.int().min(1).nullable(),
  ignoreServices: serviceNames,
  missingShare: z.number().min(0).max(0.9),
});

/** What the network runs on. docs/speed.md compares them. */
export const BACKENDS = ['wasm', 'tfjs-node'] as const;
export type Backend = (typeof BACKENDS)[number];

const training = z.strictObject({
  backend: z.enum(BACKENDS),
  objective: z.enum(['faults', 'failures']),
  epochs: z.int().min(1).max(10_000),
  windowsPerEpoch: z.int().min(1).max(10_000_000).nullable(),
  batchSize: z.int().min(1).max(1024),
  learningRate: z.number().positive().max(1),
  schedule: z.enum(['oneCycle', 'constant']),
  responsibilityWeight: z.number().min(0).max(100),
  cropStarts: z.boolean(),
  dilutedShare: z.number().min(0).max(0.9),
  plantedShare: z.number().min(0).max(0.9),
  channelDropout: z.number().min(0).max(0.3),
  edgeDropout: z.number().min(0).max(0.25),
  anomalousShare: z.number().min(0).max(0.5),
});

export const RULES = ['deviation', 'ratio'] as const;
const COMPARATORS = ['pca', 'mlp', 'bilstm', 'cnn', 'transformer', 'gnn', 'gat'] as const;
export const MODEL_NAMES = ['ltfp', 'anomaly', ...RULES, ...COMPARATORS] as const;

/** Whether the model learns from healthy telemetry alone. */
export const isLabelFree = ({ model }: { model: unknown }): boolean => model !== 'ltfp';

export const configSchema = z.strictObject({
  model: z.enum(MODEL_NAMES),
  preset: z.enum(['default', 'paper']),
  /** The SHA-256 of the model file that is fine-tuned. */
  parent: z.hash('sha256').nullable(),
  seed,
  labels,
  window,
  features,
  graph: z.strictObject({
    variant: z.enum(['hybrid', 'dependency', 'correlation', 'learned', 'lagged']),
    topK: z.int().min(0).max(64),
    lagStrides: z.int().min(1).max(64),
  }),
  network: z.strictObject({
    hidden: z.int().min(2).max(256),
    temporalLayers: z.int().min(1).max(8),
    graphLayers: z.int().min(0).max(8),
    dropout: z.number().min(0).max(0.9),
    recentSeconds: seconds.positive(),
    consistencyWeight: z.number().min(0).max(100),
    skipConnection: z.boolean(),
    blameCallees: z.boolean(),
  }),
  training,
  alarm: z.strictObject({
    warningsPerDay: z.number().positive().nullable(),
    criticalsPerDay: z.number().positive().nullable(),
    persistSeconds: seconds,
    criticalPersistSeconds: seconds,
    clearSeconds: seconds,
  }),
  split: z
    .strictObject({
      seed,
      test: z.number().min(0).max(0.8),
      validation: z.number().positive().max(0.8),
      folds: z.int().min(2).max(5),
      maxCases: z.int().min(5).nullable(),
    })
    .refine((s) => s.test + s.validation <= 0.9, 'test + validation must be at most 0.9'),
});

/** An experiment's settings with every default filled in. docs/configuration.md explains each key. */
export type Config = z.output<typeof configSchema>;
