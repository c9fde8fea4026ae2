import { z } from 'zod';
import { alarmWordsSchema } from '../alarm-words.ts';
import { predictionSchema } from '../prediction.ts';
import { HEALTH_KINDS } from './monitors.ts';
import { httpUrlSchema, nameSchema, textSchema, timeSchema } from './names.ts';
import { pageQuerySchema } from './paging.ts';

const severity = z.enum(['warning', 'critical']);
export const TARGET_KINDS = ['alertmanager', 'webhook', 'slack', 'pagerduty'] as const;
const PAGERDUTY_URL = 'https://events.pagerduty.com/v2/enqueue';

export const alertTargetRequestSchema = z
  .strictObject({
    kind: z.enum(TARGET_KINDS),
    url: httpUrlSchema
      .optional()
      .describe(`May hold a user and password. PagerDuty's is ${PAGERDUTY_URL} unless given.`),
    token: z
      .string()
      .regex(/^[!-~]{1,8000}$/, 'use only printable ASCII, with no spaces')
      .optional()
      .describe("Sent as a bearer token. For PagerDuty, the integration's routing key."),
    secret: textSchema(1000).min(16).optional().describe('Signs each request.'),
    severity: severity
      .optional()
      .describe('The least that it is sent: by default `warning`, and for PagerDuty `critical`.'),
  })
  .refine(({ kind, secret }) => kind !== 'webhook' || secret, {
    path: ['secret'],
    error: 'a webhook needs a secret to be signed with (on the command line, --secret-file)',
  })
  .refine(({ kind, token }) => kind !== 'pagerduty' || token, {
    path: ['token'],
    error: "PagerDuty needs the integration's routing key as the token",
  })
  .refine(({ kind, url }) => kind === 'pagerduty' || url, { path: ['url'], error: 'give its URL' })
  .transform((target) => ({
    ...target,
    url: target.url ?? PAGERDUTY_URL,
    severity: target.severity ?? (target.kind === 'pagerduty' ? 'critical' : 'warning'),
  }));
export type AlertTargetRequest = z.input<typeof alertTargetRequestSchema>;

export const alertTargetSchema = z.object({
  name: nameSchema,
  kind: z.enum(TARGET_KINDS),
  origin: z.string().describe('The rest of its URL may be a secret.'),
  severity,
  suspended: z
    .boolean()
    .describe('It was restored from a backup, and is sent nothing until it is resumed.'),
  pending: z.int().describe('Notifications in the outbox.'),
  dropped: z.int().describe('Notifications that it refused for good, since it was made.'),
  deliveredAt: timeSchema.nullable(),
  error: z.string().nullable().describe('Why the latest attempt failed, if it did.'),
});
export type AlertTarget = z.output<typeof alertTargetSchema>;

/** Also the body of a webhook's request. */
export const alertSchema = z.object({
  id: z.uuid(),
  monitor: nameSchema,
  kind: z.enum([...severity.options, ...HEALTH_KINDS, 'test']),
  severity,
  status: z.enum(['firing', 'resolved']),
  muted: z.boolean().default(false).describe('It began in maintenance, and no target was told.'),
  summary: z.string(),
  labels: z.record(z.string(), z.string()),
  incident: z.uuid().nullable(),
  service: z
    .string()
    .nullable()
    .default(null)
    .describe('The present suspect, or the service that is missing.'),
  prediction: predictionSchema.nullable().describe('With the suspects and the evidence.'),
  words: alarmWordsSchema.nullable().default(null).describe('The prediction in words and units.'),
  trace: z
    .object({ id: z.string(), seconds: z.number(), failed: z.boolean() })
    .nullable()
    .default(null)
    .describe("A recent slow or failed trace, and how long the suspect's span in it took."),
  seriesLink: z
    .string()
    .nullable()
    .default(null)
    .describe("The strongest signal, in the monitor's Prometheus."),
  runbook: z.string().nullable().default(null),
  link: z.string(),
  startedAt: timeSchema,
  resolvedAt: timeSchema.nullable(),
});
export type Alert = z.output<typeof alertSchema>;

export const alertQuerySchema = pageQuerySchema.extend({
  monitor: nameSchema.optional(),
  status: alertSchema.shape.status.optional(),
});
export type AlertQuery = Omit<z.output<typeof alertQuerySchema>, 'limit' | 'cursor'>;
