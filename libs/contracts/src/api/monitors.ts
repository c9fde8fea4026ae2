import { z } from 'zod';
import { MODALITIES, predictionSchema } from '../prediction.ts';
import { maintenanceSchema } from './monitor-events.ts';
import {
  givenTimeSchema,
  httpUrlSchema,
  serviceNameSchema,
  nameSchema,
  textSchema,
  timeSchema,
  versionSchema,
} from './names.ts';
import { pageQuerySchema } from './paging.ts';

/** The monitor that every install has, and that `/v1/metrics`, `/v1/logs` and `/v1/traces` feed. */
export const DEFAULT_MONITOR = 'default';

const otlpSource = z.strictObject({ kind: z.literal('otlp') });

const prometheusQuerying = {
  kind: z.literal('prometheus'),
  url: textSchema(2000),
  presets: z
    .array(textSchema(64))
    .max(9)
    .default([])
    .describe('With none and no queries, all that the server has is discovered.'),
  queries: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("Your own, in the form of the importer's queries file."),
  namespaces: z.array(textSchema(253)).max(100).default([]),
  labels: z.record(textSchema(253), textSchema(1000)).default({}),
  rateWindowSeconds: z
    .int()
    .min(1)
    .max(3600)
    .optional()
    .describe('By default 120 with presets or queries, and otherwise from the scrape interval.'),
  backfillSeconds: z.int().min(0).max(604_800).default(3600),
};

export const prometheusSourceSchema = z.strictObject({
  ...prometheusQuerying,
  token: textSchema(8000).optional(),
  user: textSchema(1000).optional(),
  password: textSchema(1000).optional(),
  headers: z
    .record(z.string(), textSchema(8000))
    .optional()
    .describe("Sent with each request, such as Mimir's `X-Scope-OrgID`. Kept as secrets."),
  ca: textSchema(100_000).optional().describe('PEM certificates.'),
});
export type PrometheusSource = z.output<typeof prometheusSourceSchema>;

const labelName = z
  .string()
  .regex(/^[a-z]\w{0,63}$/i, 'use letters, digits and underscores')
  .refine(
    (name) => !['alertname', 'severity', 'monitor', 'incident'].includes(name),
    'Forewarn sets this label itself',
  );
const call = z.strictObject({ caller: serviceNameSchema, callee: serviceNameSchema });
const perDay = z.number().min(0.001).max(1000).nullable();
const everyHours = z.number().min(0.01).max(8760).nullable();

const settings = z.strictObject({
  description: textSchema(500),
  labels: z
    .record(labelName, textSchema(200).min(1))
    .refine((labels) => Object.keys(labels).length <= 20, 'give at most 20')
    .describe('Added to its alerts.'),
  model: nameSchema
    .nullable()
    .describe('Its production version scores. With none, the starter does.'),
  system: textSchema(253)
    .nullable()
    .describe('Which one it watches, for a model of several systems.'),
  entryServices: z
    .array(serviceNameSchema)
    .max(100)
    .describe('Those that users call. Inferred if empty.'),
  calls: z.array(call).max(10_000).describe('Known calls, beside those that the telemetry shows.'),
  sloLatency: z
    .number()
    .positive()
    .nullable()
    .describe("The entry services' limit, in seconds. Null leaves the model's, if it has one."),
  sloErrorRatio: z
    .number()
    .positive()
    .lt(1)
    .nullable()
    .describe('Their limit on errors over requests.'),
  warningsPerDay: perDay.describe("The budget of false alarms. Null leaves the model's."),
  criticalsPerDay: perDay.describe('The budget of false `critical` alarms.'),
  source: z.discriminatedUnion('kind', [otlpSource, prometheusSourceSchema]),
  targets: z.array(nameSchema).max(20).describe('The alert targets that it notifies.'),
  runbooks: z
    .record(
      serviceNameSchema,
      httpUrlSchema.refine((url) => !/^[^/]*\/\/[^/]*\{/.test(url), 'put {service} after the host'),
    )
    .refine((runbooks) => Object.keys(runbooks).length <= 2000, 'give at most 2,000')
    .optional()
    .describe(
      'The URL for each service, and under `*` for the rest. `{service}` stands for its name.',
    ),
  stepSeconds: z
    .int()
    .min(1)
    .max(3600)
    .describe('The shortest that it records at. A model that is not pooled has its own.'),
  latenessSeconds: z.number().min(0).max(600).describe('How long a step stays open after its end.'),
  silenceSeconds: z
    .number()
    .min(1)
    .max(86_400)
    .describe('A source or service this quiet is reported.'),
  retentionHours: z.number().min(1).max(87_600),
  retrainEveryHours: everyHours,
  refreshEveryHours: everyHours,
});
export type MonitorSettings = z.output<typeof settings>;

export const MONITOR_DEFAULTS: MonitorSettings = {
  description: '',
  labels: {},
  model: null,
  system: null,
  entryServices: [],
  calls: [],
  sloLatency: null,
  sloErrorRatio: null,
  warningsPerDay: null,
  criticalsPerDay: null,
  source: { kind: 'otlp' },
  targets: [],
  stepSeconds: 5,
  latenessSeconds: 10,
  silenceSeconds: 90,
  retentionHours: 168,
  retrainEveryHours: null,
  refreshEveryHours: null,
};

export const monitorChangeSchema = settings.partial();
export type MonitorChange = z.input<typeof monitorChangeSchema>;

export const monitorRequestSchema = monitorChangeSchema.extend({ name: nameSchema });
export type MonitorRequest = z.input<typeof monitorRequestSchema>;

export const scoreSchema = predictionSchema.extend({
  model: nameSchema,
  version: versionSchema,
  closedAt: timeSchema.describe("When its step closed, by the server's clock."),
  scoredAt: timeSchema,
});
export type Score = z.output<typeof scoreSchema>;

export const scoreQuerySchema = pageQuerySchema.extend({
  from: givenTimeSchema.optional(),
  to: givenTimeSchema.optional(),
  role: z.enum(['production', 'shadow']).default('production'),
  everySeconds: z.coerce
    .number()
    .pipe(z.int32().min(1))
    .optional()
    .describe('Keeps only the most alarming score of each period this long.'),
});
export type ScoreQuery = Partial<Omit<z.output<typeof scoreQuerySchema>, 'limit' | 'cursor'>>;

export const seriesQuerySchema = z.strictObject({
  service: textSchema(1000).min(1),
  from: givenTimeSchema,
  to: givenTimeSchema,
});
export type SeriesQuery = z.output<typeof seriesQuerySchema>;

export const recordedSeriesSchema = z.object({
  times: z.array(timeSchema).describe('The ends of up to 240 recorded steps, evenly spread.'),
  series: z.array(
    z.object({
      modality: z.enum(MODALITIES),
      kind: z.string(),
      values: z.array(z.number().nullable()).describe('One for each time.'),
    }),
  ),
});
export type RecordedSeries = z.output<typeof recordedSeriesSchema>;

export const HEALTH_KINDS = [
  'silent',
  'missing',
  'drift',
  'dropping',
  'scoring',
  'shadow',
] as const;
export const healthProblemSchema = z.object({
  kind: z.enum(HEALTH_KINDS),
  message: z.string(),
  service: z.string().optional().describe('The one that is missing.'),
});
export type HealthProblem = z.output<typeof healthProblemSchema>;

/** Metric points, log lines and spans, since the monitor was made. */
export const recordCountsSchema = z.object({
  recorded: z.int().describe('In steps that have closed.'),
  late: z.int().describe('Their step had closed.'),
  future: z.int(),
  invalid: z.int().describe('With no service or no time.'),
  overLimit: z.int(),
});
export type RecordCounts = z.output<typeof recordCountsSchema>;

export const monitorSchema = z.object({
  name: nameSchema,
  ...settings.shape,
  source: z
    .discriminatedUnion('kind', [otlpSource, z.object(prometheusQuerying)])
    .describe('Without credentials.'),
  productionVersion: versionSchema.nullable().describe('Null while the starter scores.'),
  shadowVersion: versionSchema.nullable(),
  inUse: z
    .object({
      entryServices: z.array(z.string()),
      calls: z.array(z.object({ caller: z.string(), callee: z.string() })),
      stepSeconds: z.int(),
    })
    .nullable()
    .describe(
      'What it is scored with, whether given, trained or found. Null until it has warmed up.',
    ),
  state: predictionSchema.shape.state,
  reason: z.string().nullable(),
  health: z.array(healthProblemSchema),
  maintenance: z.array(maintenanceSchema).describe('The windows that are under way.'),
  retired: z
    .array(z.string())
    .default([])
    .describe('The services that are not missed, until they report again.'),
  latest: scoreSchema.nullable(),
  closedUntil: timeSchema.nullable().describe('Telemetry up to this time is recorded and scored.'),
  heardAt: timeSchema.nullable(),
  counts: recordCountsSchema,
  worker: z.string().nullable().describe('The holder of its lease.'),
  createdAt: timeSchema,
});
export type Monitor = z.output<typeof monitorSchema>;

export const retirementSchema = z.strictObject({ service: textSchema(1000).min(1) });

export const shadowRequestSchema = z.strictObject({ version: versionSchema.nullable() });

const shadowSide = z.object({
  alarms: z.int().describe('Times that it went from no alarm to a warning or a critical.'),
  alarmingShare: z.number().nullable(),
});
const firstAlarm = z.object({ at: timeSchema, suspect: z.string().nullable() }).nullable();

/** Over the times that both versions decided on. */
export const shadowComparisonSchema = z.object({
  version: versionSchema,
  from: timeSchema.nullable(),
  to: timeSchema.nullable(),
  decisions: z.int(),
  sameState: z.number().nullable(),
  sameSuspect: z.number().nullable().describe('Of the times at which both alarmed.'),
  production: shadowSide,
  shadow: shadowSide,
  incidents: z
    .array(
      z.object({
        id: z.uuid(),
        service: z.string().nullable(),
        production: firstAlarm,
        shadow: firstAlarm,
      }),
    )
    .describe('The confirmed ones, with the first alarm of each version.'),
});
export type ShadowComparison = z.output<typeof shadowComparisonSchema>;
