import { z } from 'zod';
import { caseSchema } from '../dataset.ts';
import { MODALITIES, predictionSchema } from '../prediction.ts';
import { textSchema, timeSchema } from './names.ts';

export const replayQuerySchema = z.strictObject({
  case: textSchema(4096).describe("As the dataset's report or the evaluation names it."),
});

export const caseQuerySchema = replayQuerySchema.extend({
  service: textSchema(1000).optional().describe('By default the one at fault, or else the first.'),
});
export type CaseQuery = z.output<typeof caseQuerySchema>;

export const caseTelemetrySchema = z.object({
  case: caseSchema,
  services: z.array(z.string()),
  service: z.string(),
  entryServices: z.array(z.string()),
  firstTime: timeSchema,
  stepSeconds: z.number().describe('Each value is the mean over one step.'),
  series: z
    .array(
      z.object({
        service: z.string(),
        modality: z.enum(MODALITIES),
        kind: z.string(),
        values: z.array(z.number().nullable()),
      }),
    )
    .describe('Of `service` and the entry services.'),
});
export type CaseTelemetry = z.output<typeof caseTelemetrySchema>;

export const caseReplaySchema = z.object({
  case: caseSchema,
  predictions: z
    .array(predictionSchema)
    .describe('Of a long case, the most alarming in each of 2,000 equal stretches.'),
});
export type CaseReplay = z.output<typeof caseReplaySchema>;
