import { MODALITIES, recordCountsSchema } from '@forewarn/contracts';
import type { AssemblerState } from '@forewarn/telemetry';
import { z } from 'zod';
import { cadenceSchema } from './cadence.ts';

const sightingsSchema = z.array(
  z.strictObject({ service: z.string(), place: z.string(), heardSeconds: z.number() }),
);

/** Strict, so that a field that is added to the assembler's state and not here is refused, and not lost. */
const assemblerStateSchema: z.ZodType<AssemblerState> = z.strictObject({
  closedSeconds: z.number().nullable(),
  services: z.array(
    z.strictObject({ name: z.string(), heardSeconds: z.number(), hasMetrics: z.boolean() }),
  ),
  heardSeconds: z.partialRecord(z.enum(MODALITIES), z.number()),
  places: sightingsSchema.optional(),
});

/** The part of a monitor's saved state that `Intake` owns. */
export const intakeStateSchema = z.strictObject({
  assembler: assemblerStateSchema.optional(),
  /** Where a Prometheus's services were seen, and the namespaces and labels that it was read with. */
  polled: z.strictObject({ scope: z.string(), places: sightingsSchema }).optional(),
  /** That of the latest closed step. */
  stepSeconds: z.number().optional(),
  cadence: cadenceSchema.optional(),
  /** Steps that end by this time close with no wait. */
  flushedSeconds: z.number().optional(),
  /** Steps that end by this time are final. Later ones take in what comes late. */
  settledSeconds: z.number().optional(),
  /** The closed steps that lack telemetry which has come since: after the first time, by the second. */
  amend: z
    .strictObject({ fromSeconds: z.number(), toSeconds: z.number(), stepSeconds: z.number() })
    .optional(),
  /** When newer telemetry last came, by the server's clock. */
  heardSeconds: z.number().optional(),
  counts: recordCountsSchema,
});
export type IntakeState = z.output<typeof intakeStateSchema>;

export const initialIntakeState = (): IntakeState => ({
  counts: { recorded: 0, late: 0, future: 0, invalid: 0, overLimit: 0 },
});
