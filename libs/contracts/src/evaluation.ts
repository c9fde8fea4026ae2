import { z } from 'zod';
import { caseSchema } from './dataset.ts';
import { figure, intervalSchema } from './figures.ts';
import { sensitivitySchema } from './sensitivity.ts';

const groupScore = z.enum([
  'warned',
  'medianLeadSeconds',
  'hit1',
  'hit3',
  'criticalOnFailing',
  'criticalOnHarmless',
]);
export const GROUP_SCORES = groupScore.options;

/** The incidents of one kind of fault, or of one service. */
const groupSchema = z.object({
  name: z.string(),
  cases: z.int(),
  failing: z.int(),
  scores: z.record(groupScore, figure),
  intervals: z.record(groupScore, intervalSchema),
});

const detailsSchema = z.object({
  byFault: z.array(groupSchema),
  byService: z.array(groupSchema),
  /** For each tenth of `risk` that occurs: its mean, and the share of its readings that were positive. */
  reliability: z.array(
    z.object({
      risk: z.number(),
      observed: z.number(),
      interval: intervalSchema,
      readings: z.int(),
    }),
  ),
  /** Of alarming from `risk` upwards, at up to 50 levels of recall. */
  precisionRecall: z.array(
    z.object({ risk: z.number(), precision: z.number(), recall: z.number() }),
  ),
  cases: z.array(
    z.object({
      name: z.string(),
      kind: z.enum(['healthy', 'harmless', 'failing', 'unknown']),
      service: z.string().nullable(),
      fault: z.string().nullable(),
      leadSeconds: figure.describe('0 for a miss. Null if the case has no failure.'),
      rank: z.int().nullable().describe('Null if the service is not known, or is past tenth.'),
      critical: z.boolean(),
      falseAlarms: z.int(),
      healthyHours: z.number(),
    }),
  ),
});
export type Details = z.output<typeof detailsSchema>;

/** What lies behind an experiment's metrics. It is too large for lists, and is kept in the model file. */
export const evaluationSchema = z.object({
  validation: detailsSchema,
  test: detailsSchema.nullable(),
  /** On the validation cases. The files of release 0.1.0 have none. */
  sensitivity: sensitivitySchema.optional(),
  /** Why a fine-tuned model has its parent's weights and thresholds, if it does. */
  keptParent: z.enum(['deaf', 'no healthy time']).optional(),
  /** Every case that the experiment used, as its config labelled and split them. */
  cases: z.array(caseSchema.extend({ fold: z.int().nullable() })),
});
export type Evaluation = z.output<typeof evaluationSchema>;
export type EvaluatedCase = Evaluation['cases'][number];

export const KEPT_PARENT: Record<NonNullable<Evaluation['keptParent']>, string> = {
  deaf: "Fine-tuning would have made the model deaf, so it keeps its parent's weights and thresholds. Label or remove any trouble in the healthy time.",
  'no healthy time':
    "There is too little healthy time to set thresholds on, so the model keeps its parent's weights and thresholds. Record more.",
};
