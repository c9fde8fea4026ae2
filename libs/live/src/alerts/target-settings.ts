import type { alertTargetRequestSchema } from '@forewarn/contracts';
import type { z } from 'zod';

/** As they are stored, with the URL and the secrets. */
export type TargetSettings = z.output<typeof alertTargetRequestSchema>;
