import { z } from 'zod';
import { MODALITIES } from './prediction.ts';

export const roleSchema = z.enum(['train', 'validation', 'test', 'crossValidation']);
export type Role = z.output<typeof roleSchema>;

const failureSource = z.enum(['labels', 'slo', 'rule', 'start']);
export type FailureSource = z.output<typeof failureSource>;

/** Healthy rows of the same recording, from `fromSeconds` up to `toSeconds`, moved on by `shiftSeconds`. */
const borrowedPeriodSchema = z.object({
  fromSeconds: z.number(),
  toSeconds: z.number(),
  shiftSeconds: z.number(),
});
export type BorrowedPeriod = z.output<typeof borrowedPeriodSchema>;

/** Times are ISO 8601. */
export const caseSchema = z.object({
  name: z.string(),
  role: roleSchema,
  from: z.string(),
  to: z.string(),
  /** What it is given before `from`, where its own lead-in is too short to learn what is usual from. */
  history: z.array(borrowedPeriodSchema).optional(),
  incident: z
    .object({
      start: z.string(),
      startEstimated: z.boolean(),
      failure: z.string().nullable(),
      failureFrom: failureSource.nullable(),
      /** True where the telemetry cannot tell whether users were hit. */
      outcomeUnknown: z.boolean().optional(),
      service: z.string().nullable(),
      fault: z.string().nullable(),
    })
    .nullable(),
});
export type CaseSummary = z.output<typeof caseSchema>;

/** What was read, chosen and skipped, and why. */
export const datasetReportSchema = z.object({
  cases: z.array(caseSchema.extend({ rows: z.int(), stepSeconds: z.number(), series: z.int() })),
  incidents: z.int(),
  /** Null if failure times could not be found under this config. */
  failures: z.int().nullable(),
  services: z.array(z.string()),
  kinds: z.array(z.string()),
  /** Over all that was read, skipped cases included. */
  coverage: z.array(
    z.object({
      service: z.string(),
      modality: z.enum(MODALITIES),
      /** The case folders that have it. */
      folders: z.int(),
      /** The share of all recorded time that it covers. */
      share: z.number(),
      /** Within those folders. */
      gaps: z.int(),
      longestGapSeconds: z.number(),
      /** Rows of metrics, log lines or spans, and how many of them could not be used. */
      records: z.int(),
      skipped: z.int(),
    }),
  ),
  /** The calls that the graph is given: dependencies.csv, and the traces of training cases. */
  dependencies: z.int(),
  /** The calls that any traces show. */
  tracedCalls: z.array(z.object({ caller: z.string(), callee: z.string() })),
  entry: z.object({
    services: z.array(z.string()),
    from: z.enum(['config', 'graph', 'name', 'none']),
  }),
  stepSeconds: z.number().nullable(),
  skipped: z.array(z.object({ case: z.string(), reason: z.string() })),
  notes: z.array(z.object({ text: z.string(), cases: z.array(z.string()) })),
  trainable: z.object({ ok: z.boolean(), reason: z.string().optional() }),
});
export type DatasetReport = z.output<typeof datasetReportSchema>;
