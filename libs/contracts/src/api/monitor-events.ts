// What people and pipelines tell a monitor about the system that it watches.
import { z } from 'zod';
import { givenTimeSchema, serviceNameSchema, textSchema, timeSchema } from './names.ts';

const someServices = z.array(serviceNameSchema).max(2000).default([]);
const author = { createdBy: z.string(), createdAt: timeSchema };

export const releaseRequestSchema = z.strictObject({
  service: serviceNameSchema,
  time: givenTimeSchema.optional().describe('When its rollout began. By default now.'),
  note: textSchema(500).optional().describe('Such as its version.'),
});
export type ReleaseRequest = z.input<typeof releaseRequestSchema>;

export const releaseSchema = z.object({
  service: z.string(),
  time: timeSchema,
  note: z.string().nullable(),
  ...author,
});
export type Release = z.output<typeof releaseSchema>;

export const maintenanceIdSchema = z.uuid("expected a maintenance window's id, which is a UUID");

export const maintenanceRequestSchema = z.strictObject({
  from: givenTimeSchema.optional().describe('By default now.'),
  seconds: z
    .int()
    .min(1)
    .max(30 * 86_400, 'give at most 30 days')
    .describe('How long it lasts.'),
  services: someServices.describe('Only the alerts that name these are muted. By default all.'),
  note: textSchema(500).optional(),
});
export type MaintenanceRequest = z.input<typeof maintenanceRequestSchema>;

export const maintenanceSchema = z.object({
  id: maintenanceIdSchema,
  from: timeSchema,
  to: timeSchema,
  services: z.array(z.string()).describe('None stands for all.'),
  note: z.string().nullable(),
  ...author,
});
export type Maintenance = z.output<typeof maintenanceSchema>;

export const acceptanceRequestSchema = z.strictObject({
  services: someServices.describe('By default all.'),
});
