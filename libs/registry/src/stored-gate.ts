// A gate's settings as the database holds them.
import { gatePolicySchema, type GatePolicy } from '@forewarn/contracts';

const FORMAT = 2;
/** What settings with no `format` were filled in with. */
const FIRST_MIN_INCIDENTS = 5;
const FIRST_FIGURES = ['warned', 'hit1', 'falseAlarmsPerHour', 'falseCriticalsPerHour'];

export const toStoredGate = (policy: GatePolicy): GatePolicy & { format: number } => ({
  ...policy,
  format: FORMAT,
});

/**
 * Settings with no `format` keep what their user chose. They gain the figures that were no default
 * then, which nobody can have turned off, and `warned` if it was left out for want of incidents.
 */
export function fromStoredGate(stored: unknown): GatePolicy {
  const defaults = gatePolicySchema.parse({});
  const { format, ...settings } = (stored ?? toStoredGate(defaults)) as { format?: number };
  const policy = gatePolicySchema.parse(settings);
  if (format) return policy;
  const { dataset, minIncidents, tolerances } = policy;
  const kept = Object.entries(defaults.tolerances).filter(
    ([name]) =>
      name in tolerances ||
      !FIRST_FIGURES.includes(name) ||
      (name === 'warned' && minIncidents === 0),
  );
  return {
    dataset,
    minIncidents: minIncidents === FIRST_MIN_INCIDENTS ? defaults.minIncidents : minIncidents,
    tolerances: { ...Object.fromEntries(kept), ...tolerances },
  };
}
