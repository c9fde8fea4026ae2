// Looking at a Prometheus before a monitor watches it. Nothing of it is stored.
import { z } from 'zod';
import { predictionSchema } from '../prediction.ts';
import { progressSchema } from '../stages.ts';
import { monitorChangeSchema, prometheusSourceSchema } from './monitors.ts';
import { timeSchema } from './names.ts';
import { problemSchema } from './problems.ts';

const DAY_SECONDS = 86_400;

/** What a plan reads, as far as some history shows. */
export const foundSchema = z.object({
  stepSeconds: z.number(),
  rateWindowSeconds: z.number(),
  scrapeSeconds: z.number().nullable(),
  exporters: z.array(z.object({ name: z.string(), metrics: z.array(z.string()) })),
  services: z.record(z.string(), z.array(z.string())).describe("Each one's kinds."),
  ignored: z.array(z.string()),
  namingNotes: z
    .array(z.string())
    .describe('What was done with names that are in several namespaces or clusters.'),
  calls: z.array(z.object({ caller: z.string(), callee: z.string() })),
  entryServices: z.array(z.string()),
  findsReleases: z.boolean(),
});
export type Found = z.output<typeof foundSchema>;

const rows = z.array(z.tuple([z.string(), z.string()]));
const notes = z.array(z.string()).describe('What the Prometheus warned of.');

export const discoveryRequestSchema = z.strictObject({ source: prometheusSourceSchema });
export type DiscoveryRequest = z.input<typeof discoveryRequestSchema>;

export const discoveryResultSchema = z.object({
  found: foundSchema,
  summary: rows.describe('Each thing that is looked for, and what was found of it, in words.'),
  backfillSeconds: z.int().describe('The history that a monitor of it should begin with.'),
  notes,
});
export type DiscoveryResult = z.output<typeof discoveryResultSchema>;

export const backtestRequestSchema = monitorChangeSchema
  .pick({
    entryServices: true,
    sloLatency: true,
    sloErrorRatio: true,
    warningsPerDay: true,
    criticalsPerDay: true,
  })
  .extend({
    source: prometheusSourceSchema,
    seconds: z
      .int()
      .min(60)
      .max(14 * DAY_SECONDS, 'give at most 14 days')
      .default(7 * DAY_SECONDS)
      .describe('How far back from now it begins.'),
  });
export type BacktestRequest = z.input<typeof backtestRequestSchema>;

export const backtestResultSchema = z.object({
  from: timeSchema,
  to: timeSchema,
  headlines: rows.describe('Each figure, and the words that follow it.'),
  alarms: z.array(
    z.object({
      start: timeSchema,
      end: timeSchema,
      state: z.enum(['warning', 'critical']),
      service: z.string(),
      firstService: z.string(),
      criticalAt: timeSchema.nullable(),
      ongoing: z.boolean(),
      added: z.boolean().optional().describe('None of your alerts fired during it.'),
      prediction: predictionSchema,
    }),
  ),
  alerts: z
    .array(
      z.object({
        name: z.string(),
        service: z.string().nullable(),
        severity: z.string().nullable(),
        start: timeSchema,
        end: timeSchema,
        outcome: z.enum(['preceded', 'followed', 'missed']),
        leadSeconds: z.number().nullable(),
        alarmStart: timeSchema.nullable(),
      }),
    )
    .optional()
    .describe("Those of the Prometheus's own rules."),
  found: foundSchema.optional(),
  notes,
});
export type BacktestResult = z.output<typeof backtestResultSchema>;

/** A line of a backtest's reply. The last is its result, or why it has none. */
export const backtestLineSchema = z.union([
  z.object({ progress: progressSchema }),
  z.object({ result: backtestResultSchema }),
  z.object({ problem: problemSchema }),
]);
export type BacktestLine = z.output<typeof backtestLineSchema>;
