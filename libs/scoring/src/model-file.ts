import { createHash } from 'node:crypto';
import {
  evaluationSchema,
  graphSchema,
  InputError,
  metricsSchema,
  parseInput,
  resolveConfig,
  roleSchema,
  scoringSchema,
  type Evaluation,
  type Metrics,
} from '@forewarn/contracts';
import { isForFitting } from '@forewarn/dataset';
import { featureSchemaSchema } from '@forewarn/features';
import { z } from 'zod';
import { calibrationSchema } from './alarm-policy.ts';
import { FORMAT_VERSION, migrateModel } from './formats.ts';

const FORMAT = 'forewarn-model';

/** Little-endian float32, as base64. */
const floats = z
  .base64()
  .transform((text) => new Uint8Array(Buffer.from(text, 'base64')))
  .refine((bytes) => bytes.length % 4 === 0, 'not a whole number of floats')
  .transform((bytes): Float32Array => new Float32Array(bytes.buffer));

const tensor = z
  .object({ shape: z.array(z.int().min(1)), values: floats })
  .refine(
    ({ shape, values }) =>
      shape.reduce((a, b) => a * b, 1) === values.length && values.every(Number.isFinite),
    'not finite numbers of the stated shape',
  );

const modelSchema = z.object({
  config: z.looseObject({}).transform((config) => resolveConfig(config)),
  scoring: scoringSchema,
  features: featureSchemaSchema,
  entryServices: z.array(z.string()),
  /** The known calls, for evidence. Not every variant of the graph has them. */
  calls: z.array(z.object({ caller: z.string(), callee: z.string() })),
  graph: graphSchema,
  ...calibrationSchema.shape,
  cases: z.array(z.object({ name: z.string(), fingerprint: z.string(), role: roleSchema })),
  members: z.array(z.record(z.string(), tensor)).min(1),
});

/** All that scoring needs. */
export type TrainedModel = z.output<typeof modelSchema> & {
  /** In no file. A pooled model has it on a system that it goes on learning. `timed` is of the opening. */
  newSystem?: { isEntryStated: boolean; timed: string[] };
};

export type CaseRecord = TrainedModel['cases'][number];

/** Adds the cases that a parent or a graph was fitted on, for the gate to leave out. */
export function withFittedCases(
  own: CaseRecord[],
  others: CaseRecord[],
  of: 'parent' | 'graph',
): CaseRecord[] {
  const known = new Set(own.filter(isForFitting).map((c) => c.fingerprint));
  return [
    ...own.map(({ name, fingerprint, role }) => ({ name, fingerprint, role })),
    ...others
      .filter((c) => isForFitting(c) && !known.has(c.fingerprint))
      // They may be of another dataset, where a name means another case.
      .map(({ name, fingerprint }): CaseRecord => ({
        name: `${name} (${of})`,
        fingerprint,
        role: 'train',
      })),
  ];
}

const envelopeSchema = z.object({
  format: z.literal(FORMAT),
  formatVersion: z.int().min(1),
  sha256: z.string().optional(),
  model: z.unknown().optional(),
});

const checksum = (model: unknown): string =>
  createHash('sha256')
    .update(JSON.stringify(model ?? null))
    .digest('hex');

export function serialiseModel(
  trained: TrainedModel,
  measured?: { metrics: Metrics; evaluation: Evaluation },
): Uint8Array {
  const model = JSON.parse(
    JSON.stringify(trained, (_, value) =>
      value instanceof Float32Array
        ? Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64')
        : value,
    ),
  );
  const file = { format: FORMAT, formatVersion: FORMAT_VERSION, sha256: checksum(model), model };
  return new TextEncoder().encode(`${JSON.stringify({ ...file, ...measured })}\n`);
}

/** Of a model file that the evaluate stage wrote. */
export const readEvaluation = (bytes: Uint8Array): Evaluation =>
  evaluationSchema.parse(JSON.parse(new TextDecoder().decode(bytes)).evaluation);

/** Null if the file has none, as after a change of graph. */
export const readMetrics = (bytes: Uint8Array): Metrics | null =>
  metricsSchema.safeParse(JSON.parse(new TextDecoder().decode(bytes)).metrics).data ?? null;

/** A model file is JSON data and nothing else: loading one runs no code from it. */
export function parseModelFile(bytes: Uint8Array, name: string = 'The model file'): TrainedModel {
  let envelope: z.output<typeof envelopeSchema>;
  try {
    envelope = envelopeSchema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    throw new InputError(
      `${name} is not a Forewarn model file, or is cut short or corrupt. Copy, export or train it again.`,
    );
  }
  if (envelope.formatVersion > FORMAT_VERSION)
    throw new InputError(
      `${name} has format version ${envelope.formatVersion}, newer than the ${FORMAT_VERSION} that this Forewarn reads. Upgrade Forewarn.`,
    );
  if (envelope.sha256 !== checksum(envelope.model))
    throw new InputError(
      `${name} is corrupt: its checksum does not match. Copy, export or train it again.`,
    );
  return parseInput(
    modelSchema,
    migrateModel(envelope.model, envelope.formatVersion),
    `${name} is corrupt`,
  );
}
