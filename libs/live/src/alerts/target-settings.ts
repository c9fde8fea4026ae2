import type { alertTargetRequestSchema } from '@forewarn/contracts';
import type { z } from 'zod';

/** As they are stored, with the URL and the secrets. */
export type TargetSettings = z.output<typeof alertTargetRequestSchema> & {
  /** Set by a restore. Its notifications wait in the outbox until it is resumed. */
  suspended?: true;
};
