import { z } from 'zod';
import { datasetReportSchema } from '../dataset.ts';
import { nameSchema, sha256Schema, timeSchema, versionSchema } from './names.ts';

export const uploadQuerySchema = z.strictObject({ name: nameSchema });

export const datasetSummarySchema = z.object({
  name: nameSchema,
  version: versionSchema,
  /** The manifest of its files. Versions with equal content have the same one. */
  artifact: sha256Schema,
  bytes: z.int(),
  cases: z.int(),
  incidents: z.int(),
  services: z.int(),
  trainable: z.boolean().describe('Whether the default config can train on it.'),
  createdBy: z.string(),
  createdAt: timeSchema,
});
export type DatasetSummary = z.output<typeof datasetSummarySchema>;

export const storedDatasetSchema = datasetSummarySchema.extend({ report: datasetReportSchema });
export type StoredDataset = z.output<typeof storedDatasetSchema>;
