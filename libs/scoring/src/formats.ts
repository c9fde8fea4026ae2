// The model file's earlier formats. A migration holds its own values and never reads a default, so
// a stored model keeps its predictions whatever the defaults become. To add a number to the `scoring`
// record, add a migration that gives older files the value under which they behave as they did.
import { z } from 'zod';

type StoredModel = Record<string, unknown>;

/** Format 1 had no `scoring` record. These were constants of the code that read it. */
const FORMAT_1_SCORING = {
  baseline: {
    lowQuantile: 0.1,
    highQuantile: 0.9,
    quantileDeviations: 2.56,
    relativeFloor: 0.02,
    floorShare: 0.01,
    abnormalSpreads: 4,
    lastingShare: 0.5,
    settledFactor: 3,
    maxHoldFactor: 16,
  },
  inputs: { levelScale: 2, maxLogRatio: 4, sizeScale: 3, maxGlobalLevel: 10000 },
  silence: { seconds: 30, steps: 2, missingShare: 0.5 },
  reconstruction: { edgeSigma: 2, explainingShare: 0.3, keptShare: 0.5 },
  ranking: {
    networkWeight: 1 / 3,
    movementWeight: 4,
    calmMovement: 0.5,
    recentShare: 0.5,
    listed: 10,
  },
  // Format 1 did not tell faults apart, and ended an alarm when its suspect fell silent.
  faults: { movedLevel: 1, fadedShare: 0.5, outrankedShare: 0.01, maxHeldSeconds: 3600 },
  strain: {
    historySeconds: 3600,
    minHistorySamples: 60,
    lagSeconds: 30,
    refitShare: 0.05,
    minNewSamples: 3,
  },
  limits: { quantile: 0.995, deviations: 6, minLatencyFactor: 1.5, minErrorRatio: 0.05 },
  risk: {
    maxFaultLogit: 10,
    faultLogitScale: 3,
    failureLogitScale: 6,
    failureGain: 2,
    strainGain: 4,
    unmeasuredStrainShare: 0.5,
    freshSeconds: 60,
    unmeasuredFreshness: 0.2,
    forgetSeconds: 60,
    strainedLogits: 4,
    clearLogits: 0,
  },
  calibration: {
    faultPrior: [-0.7, 2.2],
    harmPrior: [-0.5, 0.8, 2.7, 3],
    priorDeviation: 0.5,
    independentSeconds: 300,
    repeatSeconds: 120,
    minCountableAlarms: 5,
    tailShare: 0.25,
    maxTailPeaks: 25,
    expectedWarnings: 1.5,
    expectedCriticals: 1,
    maxWarningsPerDay: 12,
    minWarningsPerDay: 1,
    maxCriticalsPerDay: 2,
    minCriticalsPerDay: 0.5,
    usualWarning: 5,
    evenTrustHours: 4,
    recurringPeaks: 3,
    minUsualShare: 0.6,
    reachableShare: 0.75,
    clearShare: 0.25,
  },
  // Format 1 kept the threshold that it was trained with.
  budget: {
    warningsPerDay: 0.25,
    blockSeconds: 1800,
    memorySeconds: 2_592_000,
    recurringPeaks: 3,
    evenTrustHours: 12,
    maxRaise: 0,
    maxLower: 0,
  },
  floors: { warning: Math.sqrt(2), critical: 0 },
  evidence: {
    ownSeries: 5,
    otherSeries: 2,
    shownSeries: 3,
    negligibleShare: 0.05,
    minRetrySeconds: 15,
    maxRetrySeconds: 120,
  },
  adaptation: { sharedServices: 0.5 },
};

/** By the config's model. Every other one had `FORMAT_1_SCORING`'s. */
const FORMAT_1_FLOORS = new Map([
  ['ltfp', { warning: 1.5, critical: Math.log(0.6 / 0.4) }],
  ['deviation', { warning: Math.log1p(4), critical: 0 }],
  ['ratio', { warning: Math.log1p(1.5), critical: 0 }],
]);

function fromFormat1(model: StoredModel): StoredModel {
  const name = z.object({ model: z.string() }).safeParse(model.config).data?.model ?? 'ltfp';
  const floors = FORMAT_1_FLOORS.get(name) ?? FORMAT_1_SCORING.floors;
  const features = { ...Object(model.features), pooled: null };
  return { ...model, features, scoring: { ...FORMAT_1_SCORING, floors } };
}

/** Each takes a model to the next format, beginning with format 1. */
const MIGRATIONS = [fromFormat1];

export const FORMAT_VERSION = MIGRATIONS.length + 1;

/** A model of any format up to today's, in today's. The caller validates the result. */
export const migrateModel = (model: unknown, formatVersion: number): StoredModel =>
  MIGRATIONS.slice(formatVersion - 1).reduce((older, migrate) => migrate(older), Object(model));
