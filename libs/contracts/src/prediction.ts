import { z } from 'zod';

export const MODALITIES = ['metrics', 'logs', 'traces'] as const;
export type Modality = (typeof MODALITIES)[number];

/** Whole modalities, kinds of metric, and services. */
export const missingSchema = z.object({
  modalities: z.array(z.enum(MODALITIES)),
  metrics: z.array(z.string()),
  services: z.array(z.string()),
});
export type Missing = z.output<typeof missingSchema>;

/** Why the first service of the ranking is suspected. */
export const evidenceSchema = z.object({
  signals: z
    .array(
      z.object({
        service: z.string(),
        modality: z.enum(MODALITIES),
        kind: z.string(),
        usual: z.number().describe("In the series' own unit, like `current`."),
        current: z.number(),
        effect: z.number().describe("How much of the suspect's score is owed to this series."),
      }),
    )
    .describe('Up to three, the strongest first.'),
  path: z
    .array(z.string())
    .nullable()
    .describe('From the suspect through its callers to an entry service. Null if none is known.'),
  since: z.string().optional().describe('When the suspect began to move.'),
  release: z
    .object({ service: z.string(), time: z.string() })
    .optional()
    .describe("The suspect's release, if one came just before the trouble."),
  spread: z
    .array(z.object({ service: z.string(), time: z.string() }))
    .optional()
    .describe(
      'The suspect and the services that the fault has reached, with the time that each began to move.',
    ),
});
export type Evidence = z.output<typeof evidenceSchema>;

/** When a series is expected to reach its limit. */
export const forecastSchema = z.object({
  service: z.string(),
  kind: z.string(),
  limit: z.number().describe("In the series' own unit."),
  time: z.string(),
});
export type Forecast = z.output<typeof forecastSchema>;

export const predictionSchema = z.object({
  /** ISO 8601, UTC. */
  time: z.string(),
  state: z.enum(['unknown', 'ok', 'warning', 'critical']),
  reason: z.string().optional(),
  /** What nearly all training cases had, and is absent or silent now. */
  missing: missingSchema.optional(),
  risk: z.number().nullable(),
  ranking: z.array(z.object({ service: z.string(), score: z.number() })),
  /** The soonest, if any series is heading for a limit. */
  forecast: forecastSchema.optional(),
  /** With a warning or a critical. */
  evidence: evidenceSchema.optional(),
});
export type Prediction = z.output<typeof predictionSchema>;
export type AlarmState = Prediction['state'];

export const isAlarm = (state: string): boolean => state === 'warning' || state === 'critical';

const NAMED_SUSPECTS = 3;

/** The first few of a ranking, as in `db (0.94), orders (0.03)`. */
export const describeSuspects = (ranking: Prediction['ranking']): string =>
  ranking
    .slice(0, NAMED_SUSPECTS)
    .map(({ service, score }) => `${service} (${score.toFixed(2)})`)
    .join(', ');

/** A line for each signal, and one for the path. */
export function describeEvidence({ signals, path }: Evidence): string[] {
  return [
    ...signals.map(
      ({ service, modality, kind, current, usual }) =>
        `${service} ${kind} (${modality}) is ${current}, usually ${usual}`,
    ),
    path ? `path to users: ${path.join(' <- ')}` : 'no known calls lead to an entry service',
  ];
}
