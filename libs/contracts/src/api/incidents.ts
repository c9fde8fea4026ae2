import { z } from 'zod';
import { predictionSchema } from '../prediction.ts';
import {
  datasetRefSchema,
  experimentIdSchema,
  givenTimeSchema,
  nameSchema,
  serviceNameSchema,
  textSchema,
  timeSchema,
  versionSchema,
} from './names.ts';
import { pageQuerySchema } from './paging.ts';

export const incidentIdSchema = z.uuid('expected an incident id, which is a UUID');
const verdict = z.enum(['unreviewed', 'confirmed', 'dismissed']);
const word = serviceNameSchema.nullable();

/** What is left out stays as it is. */
export const incidentLabelSchema = z
  .strictObject({
    start: givenTimeSchema.nullable().describe('When the fault began.'),
    failure: givenTimeSchema.nullable().describe('When users were hit.'),
    end: givenTimeSchema.nullable().describe('The recovery.'),
    service: word.describe('The root cause. On confirming, by default the first suspect.'),
    fault: word,
    note: textSchema(2000).nullable(),
    revision: z
      .int32()
      .min(0)
      .describe("The one that you saw. Needed to replace another person's verdict."),
  })
  .partial();
export type IncidentLabelRequest = z.output<typeof incidentLabelSchema>;

export const incidentRequestSchema = incidentLabelSchema
  .omit({ revision: true })
  .extend({ monitor: nameSchema });
export type IncidentRequest = z.output<typeof incidentRequestSchema>;

export const dismissalSchema = incidentLabelSchema.pick({ note: true, revision: true });
export type Dismissal = z.output<typeof dismissalSchema>;

export const incidentSchema = z.object({
  id: incidentIdSchema,
  monitor: nameSchema,
  verdict,
  alarm: z
    .object({
      raisedAt: timeSchema,
      criticalAt: timeSchema.nullable(),
      resolvedAt: timeSchema.nullable(),
      model: nameSchema,
      version: versionSchema,
      prediction: predictionSchema.describe('The first that named its present suspect.'),
    })
    .nullable()
    .describe("In the telemetry's time. Null for a missed incident."),
  start: timeSchema.nullable(),
  failure: timeSchema.nullable(),
  end: timeSchema.nullable(),
  service: z.string().nullable(),
  fault: z.string().nullable(),
  note: z.string().nullable(),
  noteBy: z.string().nullable(),
  reviewedBy: z.string().nullable(),
  revision: z.int().describe('Counts the changes of its verdict.'),
  createdAt: timeSchema,
});
export type Incident = z.output<typeof incidentSchema>;

export const incidentQuerySchema = pageQuerySchema.extend({
  monitor: nameSchema.optional(),
  verdict: verdict.optional(),
});
export type IncidentQuery = Omit<z.output<typeof incidentQuerySchema>, 'limit' | 'cursor'>;

export const stretchSchema = z.strictObject({
  from: givenTimeSchema.optional(),
  to: givenTimeSchema.optional(),
  healthyHours: z.number().min(0).max(8760).default(24).describe('The latest are taken.'),
  settleSeconds: z
    .number()
    .min(0)
    .max(86_400)
    .optional()
    .describe(
      'Left out after a recovery. By default as long as the incident took, from 1 to 30 minutes.',
    ),
});
export type Stretch = z.output<typeof stretchSchema>;

export const recordedDatasetRequestSchema = stretchSchema.extend({
  name: nameSchema,
  include: datasetRefSchema.optional().describe('A dataset whose cases are added.'),
});
export type RecordedDatasetRequest = z.input<typeof recordedDatasetRequestSchema>;

const candidateKind = z.enum(['retrain', 'graph-refresh']);

export const candidateRequestSchema = stretchSchema.extend({
  kind: candidateKind,
  model: nameSchema
    .optional()
    .describe("Whose next version it is. By default the monitor's, or else one of its name."),
  config: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('For retraining: laid over the config of the production version, or of the starter.'),
});
export type CandidateRequest = z.input<typeof candidateRequestSchema>;

/** The making of a model version from what a monitor has recorded. It is never promoted by itself. */
export const candidateSchema = z.object({
  id: z.uuid(),
  monitor: nameSchema,
  kind: candidateKind,
  model: nameSchema,
  status: z.enum(['queued', 'running', 'succeeded', 'failed']),
  dataset: datasetRefSchema.nullable(),
  experiment: experimentIdSchema.nullable(),
  refresh: z.uuid().nullable(),
  version: versionSchema.nullable(),
  error: z.string().nullable(),
  createdBy: z.string(),
  createdAt: timeSchema,
});
export type Candidate = z.output<typeof candidateSchema>;
