import { z } from 'zod';
import { metricsSchema } from '../figures.ts';
import { predictionSchema } from '../prediction.ts';
import { annotationsSchema, tagQuerySchema } from './annotations.ts';
import { jobSchema } from './experiments.ts';
import { comparisonSchema, gatePolicySchema } from './gate.ts';
import {
  datasetRefSchema,
  experimentIdSchema,
  givenTimeSchema,
  nameSchema,
  sha256Schema,
  textSchema,
  timeSchema,
  versionSchema,
} from './names.ts';
import { pageQuerySchema } from './paging.ts';

export const registerRequestSchema = z
  .strictObject({
    experiment: experimentIdSchema.optional(),
    fromVersion: versionSchema.optional().describe('The version whose weights to keep.'),
    graphVersion: versionSchema.optional(),
  })
  .refine(
    ({ experiment, fromVersion, graphVersion }) =>
      experiment ? !fromVersion && !graphVersion : fromVersion && graphVersion,
    'give either "experiment", or "fromVersion" and "graphVersion"',
  );
export type RegisterRequest =
  { experiment: string } | { fromVersion: number; graphVersion: number };

/** Spaces and invisible characters are no reason. */
export const isReason = (text: string | undefined): boolean => /[^\s\p{C}]/u.test(text ?? '');

const changeRequestSchema = z.strictObject({
  expectedVersion: versionSchema
    .nullable()
    .optional()
    .describe('The version that the caller believes is in production; null for none.'),
  reason: textSchema(2000).optional().describe('One of only spaces counts as none.'),
});

export const rollbackRequestSchema = changeRequestSchema.extend({
  toVersion: versionSchema
    .optional()
    .describe('The version that the caller believes the rollback will put in production.'),
});
export type RollbackRequest = z.output<typeof rollbackRequestSchema>;

export const promoteRequestSchema = changeRequestSchema
  .extend({
    version: versionSchema,
    force: z.boolean().optional().describe('Promotes whatever the gate says. Needs a reason.'),
  })
  .refine(({ force, reason }) => !force || isReason(reason), {
    path: ['reason'],
    error: 'a forced promotion needs a reason, for the history',
  });
export type PromoteRequest = z.output<typeof promoteRequestSchema>;

export const pendingSchema = z
  .object({ job: jobSchema })
  .describe('Nothing has changed yet. Repeat the call once this job has succeeded.');
export type Pending = z.output<typeof pendingSchema>;

export const registeredModelSchema = z.object({
  name: nameSchema,
  latestVersion: versionSchema,
  productionVersion: versionSchema.nullable(),
  rollbackVersion: versionSchema.nullable().describe('What a rollback would put in production.'),
  gate: gatePolicySchema,
  createdAt: timeSchema,
});
export type RegisteredModel = z.output<typeof registeredModelSchema>;

export const promoteReplySchema = registeredModelSchema.extend({
  comparison: comparisonSchema.nullable().describe('What the gate found, if it ran.'),
});
export type PromoteReply = z.output<typeof promoteReplySchema>;

export const modelVersionSchema = annotationsSchema.extend({
  model: nameSchema,
  version: versionSchema,
  graphVersion: versionSchema,
  origin: z.enum(['experiment', 'regraph', 'refresh', 'import']),
  fromVersion: versionSchema.nullable().describe('The version whose weights it keeps.'),
  experiment: experimentIdSchema.nullable().describe('What trained its weights.'),
  dataset: datasetRefSchema.nullable().describe('What its weights were trained on.'),
  graphDataset: datasetRefSchema.nullable().describe('What its graph was fitted on.'),
  config: z.record(z.string(), z.unknown()),
  artifact: sha256Schema.describe('The model file.'),
  metrics: metricsSchema.nullable(),
  codeVersion: z.string().nullable(),
  createdBy: z.string(),
  createdAt: timeSchema,
});
export type ModelVersion = z.output<typeof modelVersionSchema>;

export const versionQuerySchema = pageQuerySchema.extend({ tags: tagQuerySchema });
export type VersionQuery = z.output<typeof versionQuerySchema>;

export const versionSearchSchema = z
  .strictObject({
    experiment: experimentIdSchema.optional().describe('The versions registered from it.'),
    artifact: sha256Schema
      .optional()
      .describe("The versions of this model file, such as a config's `parent`."),
  })
  .refine(
    ({ experiment, artifact }) => !experiment !== !artifact,
    'give either "experiment" or "artifact"',
  );
export type VersionSearch = z.output<typeof versionSearchSchema>;

export const promotionSchema = z.object({
  action: z.enum(['promote', 'rollback']),
  version: versionSchema.describe('The version in production from `at` on.'),
  previousVersion: versionSchema.nullable(),
  actor: z.string().describe('The name of the token that asked.'),
  reason: z.string().nullable(),
  forced: z.boolean(),
  comparison: comparisonSchema.nullable().describe('What the gate had found, if it had run.'),
  at: timeSchema,
});
export type Promotion = z.output<typeof promotionSchema>;

export const productionQuerySchema = z.strictObject({
  at: givenTimeSchema.optional(),
});

const positive = z.coerce.number().positive();

export const predictQuerySchema = z.strictObject({
  version: z.coerce.number().pipe(versionSchema).optional().describe('By default, production.'),
  last: z.coerce.number().int().min(1).optional().describe('Keeps only the newest predictions.'),
  system: z.string().max(255).optional().describe('For a model trained on several: which one.'),
  newSystem: z.enum(['true']).optional().describe('The model has never seen this system.'),
  entryService: z
    .string()
    .min(1)
    .max(1000)
    .optional()
    .describe('Of a new system. Several are joined by commas.'),
  sloLatency: positive
    .optional()
    .describe("The limit on the entry services' latency, in its own unit."),
  sloErrorRatio: positive
    .lt(1)
    .optional()
    .describe('The limit on the share of their requests that fail.'),
  warningsPerDay: positive.optional().describe('The budget of false warnings.'),
  criticalsPerDay: positive.optional().describe('The budget of false criticals.'),
});
export type PredictQuery = z.output<typeof predictQuerySchema>;

export const predictReplySchema = z.object({
  model: nameSchema,
  version: versionSchema,
  notes: z.array(z.string()).describe('What was left out or assumed in reading the telemetry.'),
  predictions: z.array(predictionSchema.extend({ version: versionSchema })),
});
export type PredictReply = z.output<typeof predictReplySchema>;
