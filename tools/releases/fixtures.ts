// What the release b3e68f3 stored, all from simulated data. make-fixtures.ts wrote it.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { Prediction } from '@forewarn/contracts';

export const RELEASE = 'b3e68f3';
export const FIXTURES = resolve('tools/releases', RELEASE);

/** Metrics, logs and traces of five services, with a harmful fault in `CULPRIT`. */
export const CASE_DIR = join(FIXTURES, 'case');
export const CULPRIT = 'account-core';

/** Each model file's config. `metrics` is the default model without logs and traces. */
export const MODEL_CONFIGS = {
  default: {},
  metrics: { features: { modalities: ['metrics'] } },
  paper: { preset: 'paper', labels: { slo: { latency: 0.5 } } },
  anomaly: { model: 'anomaly' },
};
export type ModelName = keyof typeof MODEL_CONFIGS;
export const MODEL_NAMES = Object.keys(MODEL_CONFIGS) as ModelName[];

export const modelPath = (name: ModelName): string => join(FIXTURES, `${name}.model.json`);
export const predictionsPath = (name: ModelName): string =>
  join(FIXTURES, `${name}.predictions.json.gz`);

/** A backup of the server that mid-alarm.ts describes, and that server's `Stored`. */
export const BACKUP_ARCHIVE = join(FIXTURES, 'backup.tar.gz');
export const STORED_PATH = join(FIXTURES, 'stored.json.gz');

export const readPacked = <T>(path: string): T =>
  JSON.parse(gunzipSync(readFileSync(path)).toString());

/** What the release's `score` printed for the case. */
export const releasedPredictions = (name: ModelName): Prediction[] =>
  readPacked(predictionsPath(name));
