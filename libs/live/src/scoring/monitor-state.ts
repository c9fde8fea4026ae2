// Where a monitor's scoring stands. It is committed with the steps, scores and alerts that led to it,
// in the column `progress`. Each part has one owner, and the others only read it.
import type { Prisma } from '@forewarn/store';
import { z } from 'zod';
import { healthStateSchema, initialHealthState } from '../health/watch.ts';
import { trackerStateSchema } from '../incidents/tracker.ts';
import { initialIntakeState, intakeStateSchema } from './intake-state.ts';

const VERSION = 1;

const monitorStateSchema = z.strictObject({
  version: z.literal(VERSION),
  intake: intakeStateSchema,
  incidents: trackerStateSchema,
  health: healthStateSchema,
});
export type MonitorState = z.output<typeof monitorStateSchema>;

type Saved = Record<string, unknown>;

const unnumberedIncidentSchema = z
  .object({ id: z.string(), raisedSeconds: z.number() })
  .optional()
  .transform((open) => (open ? [{ id: open.id, sinceSeconds: open.raisedSeconds }] : []));

/** At each index, the change from that version to the next. A state with no number is version 0. */
const MIGRATIONS: ((saved: Saved) => Saved)[] = [
  ({ incident, driftingSince, health, ...intake }) => ({
    intake,
    incidents: { open: unnumberedIncidentSchema.parse(incident) },
    health: { ...initialHealthState(), driftingSince, problems: health },
  }),
];

/** A monitor that was never scored has none saved. */
export function parseMonitorState(saved: Prisma.JsonValue): MonitorState {
  if (saved === null)
    return {
      version: VERSION,
      intake: initialIntakeState(),
      incidents: { open: [] },
      health: initialHealthState(),
    };
  const { version = 0, ...parts } = z.looseObject({ version: z.int().optional() }).parse(saved);
  if (version > VERSION)
    throw new Error(
      'its state was saved by a newer Forewarn. Upgrade this server and its workers.',
    );
  const migrated = MIGRATIONS.slice(version).reduce((state, migrate) => migrate(state), parts);
  const { data, error } = monitorStateSchema.safeParse({ ...migrated, version: VERSION });
  if (data) return data;
  const { path, message } = error.issues[0]!;
  throw new Error(`its saved state is damaged at ${path.join('.')}: ${message}`);
}

export const toJson = (state: MonitorState): Prisma.InputJsonObject =>
  state as unknown as Prisma.InputJsonObject;
