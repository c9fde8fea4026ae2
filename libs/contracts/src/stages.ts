import { z } from 'zod';
import type { Config } from './config.ts';

export const STAGE_NAMES = ['preprocess', 'graph-fit', 'train', 'evaluate'] as const;
export type StageName = (typeof STAGE_NAMES)[number];

/** What a stage's result depends on, beside the dataset and the code. */
export interface StageDependencies {
  needs: StageName[];
  reads(config: Config): object;
}

export const progressSchema = z.object({
  done: z.number(),
  total: z.number(),
  /** One line for people, such as "epoch 3 of 20, loss 0.412". */
  message: z.string(),
  epoch: z.int().optional(),
  loss: z.number().optional(),
});
export type Progress = z.output<typeof progressSchema>;

/** What the preprocess stage reports. */
export const preprocessSummarySchema = z.object({
  /** How many cases have each role. */
  cases: z.record(z.string(), z.int()),
  incidents: z.int(),
  failures: z.int(),
  entryServices: z.array(z.string()),
  stepSeconds: z.number(),
  channels: z.array(z.string()),
  /** In fine-tuning the starter: how many of the cases it was trained on itself, if any. */
  seenByStarter: z.int().optional(),
  skipped: z.array(z.object({ case: z.string(), reason: z.string() })),
});

/** Under cross-validation the folds are trained in turn, and their epochs are numbered straight on. */
export const epochReportSchema = z.object({
  epoch: z.int(),
  epochs: z.int(),
  loss: z.number(),
  /** On a fixed draw of validation windows, with fixed loss weights. Null if there are none. */
  validationLoss: z.number().nullable(),
});
export type EpochReport = z.output<typeof epochReportSchema>;
