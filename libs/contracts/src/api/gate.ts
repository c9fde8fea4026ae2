import { z } from 'zod';
import { figuresSchema } from '../figures.ts';
import { datasetRefSchema, sha256Schema, versionSchema } from './names.ts';

const scoreNameSchema = figuresSchema.shape.baseline.keyof();

export const gatePolicySchema = z.strictObject({
  dataset: datasetRefSchema
    .nullable()
    .default(null)
    .describe("The labelled cases. If null, the latest version of the candidate's dataset."),
  minIncidents: z.int().min(0).max(100_000).default(5),
  tolerances: z
    .partialRecord(scoreNameSchema, z.number().min(0))
    .refine((tolerances) => Object.keys(tolerances).length > 0, 'name at least one figure')
    .default({ warned: 0.05, hit1: 0.05, falseAlarmsPerHour: 0.5, falseCriticalsPerHour: 0.1 })
    .describe('The figures to compare, each with how much worse the candidate may be.'),
});
export type GatePolicy = z.output<typeof gatePolicySchema>;
export type GatePolicyRequest = z.input<typeof gatePolicySchema>;

export const comparisonSchema = z.object({
  passed: z.boolean(),
  refusals: z.array(z.string()),
  candidateVersion: versionSchema,
  productionVersion: versionSchema,
  dataset: datasetRefSchema.nullable(),
  job: sha256Schema.nullable(),
  cases: z.int().describe('How many cases neither version, nor its graph, was fitted on.'),
  incidents: z.int(),
  figures: z.array(
    z.object({
      name: scoreNameSchema,
      candidate: z.number().nullable(),
      production: z.number().nullable(),
      tolerance: z.number(),
      verdict: z.enum(['passed', 'regressed', 'unmeasured']),
    }),
  ),
});
export type Comparison = z.output<typeof comparisonSchema>;
