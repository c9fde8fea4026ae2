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
  entryService: serviceNames.describe(
    'The service that users call, or a list of them. Inferred if empty',
  ),
  horizonSeconds: seconds.positive().describe('How far ahead `risk` looks'),
  failureFrom: z
    .enum(['auto', 'labels', 'start'])
    .describe(
      "`auto` finds a missing failure time in the telemetry; `labels` takes it to mean a harmless fault; `start` takes every fault's start as its failure, to study the paper",
    ),
  slo: z.strictObject({
    latency: z
      .number()
      .positive()
      .nullable()
      .describe("The entry service's latency limit, in the unit of its latency column"),
    errorRatio: z
      .number()
      .min(0)
      .max(1)
      .nullable()
      .describe(
        "The entry service's limit on errors over requests. Stating either limit replaces the fitted ones, and makes a breach `critical`",
      ),
  }),
  rule: z
    .strictObject({
      thresholds: z
        .enum(['perCase', 'pooled'])
        .describe(
          "Fit limits on each case's own healthy stretch, or on all training cases together",
        ),
      sampleSeconds: seconds.min(1).describe('The length of one sample of the failure rule'),
      violations: z
        .int()
        .min(1)
        .max(100)
        .describe('How many bad samples make a failure, among `samples` in a row'),
      samples: z
        .int()
        .min(1)
        .max(100)
        .describe('How many samples in a row the failure rule looks at'),
    })
    .refine((rule) => rule.violations <= rule.samples, 'violations must not exceed samples'),
});

const MAX_WINDOW_SAMPLES = 256;
const window = z
  .strictObject({
    stepSeconds: z
      .int()
      .min(1)
      .max(3600)
      .describe("The grid's step. Coarser telemetry keeps its own"),
    seconds: seconds
      .positive()
      .describe(
        'What the network sees at a time: at most 256 steps. Under `pooled` it always sees four',
      ),
    minSamples: z
      .int()
      .min(1)
      .max(MAX_WINDOW_SAMPLES)
      .describe(
        'The fewest steps in a window, which lengthens it at a coarse step. Not for `pooled`',
      ),
    strideSeconds: seconds.positive().describe('Time between decisions, rounded up to whole steps'),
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
  modalities: modalities.describe('Which kinds of telemetry to read'),
  keepModalities: modalities
    .nullable()
    .describe(
      "Choose features from all that is read, then keep only these modalities' part. Labels and known calls still use the rest",
    ),
  normalisation: z
    .enum(['pooled', 'baseline', 'daily', 'global'])
    .describe(
      '`pooled` judges any series against minutes, hours and days of its past, at any step. `baseline` has an input for each kind of metric, against its recent past, which `features.baseline` describes. `daily` is the same until it has seen two or three days, and then judges against the same time on earlier days. `global` is z-scores from the training cases',
    ),
  baseline: z
    .strictObject({
      seconds: seconds
        .positive()
        .describe(
          'The length of the recent past that a series is compared with: never under 30 steps',
        ),
      lagSeconds: seconds.describe('How long a sample waits before it counts as usual'),
      minSeconds: seconds.positive().describe('History that a series needs before it is used'),
      minSamples: z
        .int()
        .min(2)
        .max(1000)
        .describe('The fewest samples that a series needs before it is used'),
      holdSeconds: seconds.describe(
        'How long an abnormal stretch is kept out of the usual value. A rise is kept out longer by its factor, up to 16 times',
      ),
    })
    .refine((b) => b.minSeconds <= b.seconds, 'minSeconds must not exceed seconds'),
  differences: z
    .boolean()
    .describe("Add each input's change since the last step. Not for `pooled`"),
  markEntry: z.boolean().describe('Tell the network which services users call'),
  maxChannels: z.int().min(1).max(256).describe('The most kinds of metric to use, commonest first'),
  budget: z
    .int()
    .min(1)
    .nullable()
    .describe(
      'Under `global` normalisation, the most series to use, taken from each service in turn',
    ),
  ignoreServices: serviceNames.describe(
    'Column prefixes that are not services. A list given here replaces the default',
  ),
  missingShare: z
    .number()
    .min(0)
    .max(0.9)
    .describe(
      "For studies: the share of each series' steps that is dropped at random after labelling, by `split.seed`",
    ),
});

/** What the network runs on. docs/reference/backends.md describes them. */
export const BACKENDS = ['wasm', 'tfjs-node'] as const;
export type Backend = (typeof BACKENDS)[number];

const training = z.strictObject({
  backend: z
    .enum(BACKENDS)
    .describe(
      'What trains the network. `tfjs-node` is slower and installed apart. Scoring does not depend on it',
    ),
  objective: z
    .enum(['faults', 'failures'])
    .describe('Learn from every fault, or only from the run-up to failures'),
  epochs: z.int().min(1).max(10_000).describe('How many epochs to train for'),
  windowsPerEpoch: z
    .int()
    .min(1)
    .max(10_000_000)
    .nullable()
    .describe(
      'Windows drawn for an epoch, half of them healthy; fewer from a small dataset, down to 1200. `null` takes every window once',
    ),
  batchSize: z.int().min(1).max(1024).describe('Windows in a step'),
  learningRate: z.number().positive().max(1).describe("Adam's rate, at its peak"),
  schedule: z.enum(['oneCycle', 'constant']).describe('How the learning rate changes'),
  responsibilityWeight: z.number().min(0).max(100).describe('The weight of the ranking loss'),
  cropStarts: z.boolean().describe('Cut a random part off the start of training cases'),
  dilutedShare: z
    .number()
    .min(0)
    .max(0.9)
    .describe('The share of fault windows that come from milder copies of the incidents'),
  plantedShare: z
    .number()
    .min(0)
    .max(0.9)
    .describe(
      'The share of healthy windows that get a made-up fault in one series. For label-free networks, the share of services',
    ),
  channelDropout: z
    .number()
    .min(0)
    .max(0.3)
    .describe(
      'The chance that a kind of metric is hidden from a training window. Whole modalities are hidden three times as often',
    ),
  edgeDropout: z
    .number()
    .min(0)
    .max(0.25)
    .describe(
      'For LTFP: the chance that a training window has no graph. Its fitted edges alone are hidden three times as often',
    ),
  anomalousShare: z
    .number()
    .min(0)
    .max(0.5)
    .describe(
      'For studies of label-free models: the share of training windows that comes from incidents',
    ),
});

export const RULES = ['deviation', 'ratio'] as const;
const COMPARATORS = [
  'pca',
  'mlp',
  'bilstm',
  'cnn',
  'transformer',
  'gnn',
  'gat',
  'mtad-gat',
  'gdn',
  'tranad',
  'timesnet',
] as const;
export const MODEL_NAMES = ['ltfp', 'anomaly', ...RULES, ...COMPARATORS] as const;

export const configSchema = z.strictObject({
  model: z
    .enum(MODEL_NAMES)
    .describe(
      '`ltfp` learns from incidents, and `anomaly` needs none. The rest are for comparison',
    ),
  preset: z.enum(['default', 'paper']).describe('The defaults for the other keys'),
  parent: z
    .hash('sha256')
    .nullable()
    .describe('Set by `--from`: the SHA-256 of the model file that is fine-tuned'),
  seed: seed.describe('Decides initial weights, batch order, dropout and augmentation'),
  labels,
  window,
  features,
  graph: z.strictObject({
    variant: z
      .enum(['hybrid', 'dependency', 'correlation', 'learned', 'lagged'])
      .describe(
        'Which edges join the services. `hybrid` has the known calls and the correlation edges',
      ),
    topK: z
      .int()
      .min(0)
      .max(64)
      .describe(
        'Correlation edges for each service. For `gdn`, also the neighbours of each series',
      ),
    lagStrides: z.int().min(1).max(64).describe('Under `lagged`, the longest lag, in decisions'),
  }),
  network: z.strictObject({
    hidden: z.int().min(2).max(256).describe("The network's width. Multiples of 8 are fastest"),
    temporalLayers: z
      .int()
      .min(1)
      .max(8)
      .describe('Convolution layers, or the blocks of `timesnet`'),
    graphLayers: z.int().min(0).max(8).describe('Graph attention layers'),
    dropout: z.number().min(0).max(0.9).describe('Dropout in the temporal encoder'),
    recentSeconds: seconds
      .positive()
      .describe('For label-free models: the end of the window, whose mean is judged'),
    consistencyWeight: z
      .number()
      .min(0)
      .max(100)
      .describe(
        "For `anomaly`: the weight of disagreement between the graph's view and the history's",
      ),
    dailyWeight: z
      .number()
      .min(0)
      .max(100)
      .describe(
        "For `anomaly`: the weight of a service's distance from its range on earlier days. It needs several days of training telemetry",
      ),
    skipConnection: z
      .boolean()
      .describe(
        'For label-free networks: output what to change in the input, and not the whole of it',
      ),
    blameCallees: z
      .boolean()
      .describe(
        'For label-free networks: rank a service lower where a callee explains its latency and errors',
      ),
  }),
  training,
  alarm: z.strictObject({
    warningsPerDay: z
      .number()
      .positive()
      .nullable()
      .describe(
        'The budget of false alarms of either level, per healthy day. `null` is 12, tightening to 1 as healthy time allows',
      ),
    criticalsPerDay: z
      .number()
      .positive()
      .nullable()
      .describe(
        'The budget of false `critical` alarms, per healthy day. `null` is 2, tightening to 0.5',
      ),
    persistSeconds: seconds.describe('How long the fault signal must be high to raise `warning`'),
    criticalPersistSeconds: seconds.describe('How long `risk` must be high to raise `critical`'),
    clearSeconds: seconds.describe('How long either must be low to clear its alarm'),
    criticalHoldSeconds: seconds.describe(
      'How much longer `critical` stays on while the alarm lasts, so that it does not page again',
    ),
  }),
  split: z
    .strictObject({
      seed: seed.describe("With a case's name, decides its role"),
      test: z.number().min(0).max(0.8).describe('The share of cases kept for the test results'),
      validation: z
        .number()
        .positive()
        .max(0.8)
        .describe('The share of cases that sets the thresholds'),
      folds: z.int().min(2).max(5).describe('Folds, when a small dataset is cross-validated'),
      maxCases: z
        .int()
        .min(5)
        .nullable()
        .describe(
          'Use at most this many cases with an incident, and as many without. Each role keeps its share',
        ),
    })
    .refine((s) => s.test + s.validation <= 0.9, 'test + validation must be at most 0.9'),
});

/** An experiment's settings with every default filled in. `npx nx run docs:config` documents them. */
export type Config = z.output<typeof configSchema>;
