// Incidents that nobody wrote down: the times at which chosen alerts fired, or an SLO was breached.
import { InputError, type Config, type Progress } from '@forewarn/contracts';
import { findEntry, type IncidentLabel, type Period } from '@forewarn/dataset';
import { formatTime, LATENCY_KINDS, listSome, type Recording } from '@forewarn/telemetry';
import { rollups } from 'd3-array';
import type { PrometheusClient } from './client.ts';
import type { Scope } from './discovery/survey.ts';
import { readHistory } from './history.ts';
import type { Plan } from './plan.ts';
import { isStanding, joinPeriods, readTeamAlerts, type TeamAlert } from './team-alerts.ts';

/** Trouble that comes back this soon is one incident, and would leave the second no lead-in. */
const SAME_INCIDENT_SECONDS = 3600;
/** A shorter breach is no incident. */
const BREACH_SECONDS = 60;

/** Its latency is of the 90th percentile, or of the nearest that the service has. */
export type Slo = Config['labels']['slo'] & {
  /** None means those that the calls or the names make plain. */
  entryServices: string[];
};

export interface PastIncidents {
  labels: IncidentLabel[];
  /** When other alerts fired. That is no incident, and no healthy time either. */
  unhealthy: Period[];
  /** The alerts that were not chosen, as `NAME (TIMES)`. */
  otherAlerts: string[];
}

type Trouble = Period & { name: string };

const tally = (alerts: TeamAlert[]): string[] =>
  rollups(
    alerts,
    (own) => own.length,
    ({ name }) => name,
  ).map(([name, count]) => `${name} (${count})`);

function breachesOf(
  { times, stepSeconds, series }: Recording,
  service: string,
  slo: Slo,
): Trouble[] {
  const valuesOf = (kind: string): Float32Array | undefined =>
    series.find((each) => each.service === service && each.kind === kind)?.values;
  const latency = ['latency-90', ...LATENCY_KINDS].map(valuesOf).find(Boolean);
  const [ratio, errors, workload] = ['error-ratio', 'error', 'workload'].map(valuesOf);
  if (slo.latency !== null && !latency)
    throw new InputError(`"${service}" has no latency to hold to an SLO. Check --entry-service.`);
  if (slo.errorRatio !== null && !ratio && !(errors && workload))
    throw new InputError(`"${service}" has no errors to hold to an SLO. Check --entry-service.`);
  const isBreached = (row: number): boolean =>
    (latency?.[row] ?? NaN) > (slo.latency ?? Infinity) ||
    (ratio?.[row] ?? (errors?.[row] ?? NaN) / (workload?.[row] ?? NaN)) >
      (slo.errorRatio ?? Infinity);
  const rows = [...times].filter((_, row) => isBreached(row));
  return joinPeriods(
    rows.map((time) => ({ name: 'SLO breach', fromSeconds: time, toSeconds: time })),
    stepSeconds,
  ).filter(({ fromSeconds, toSeconds }) => toSeconds - fromSeconds >= BREACH_SECONDS);
}

async function findBreaches(
  client: PrometheusClient,
  plan: Plan,
  period: Period,
  slo: Slo,
  onProgress?: (progress: Progress) => void,
): Promise<Trouble[]> {
  const sets = plan.sets.map((set) => ({
    ...set,
    metrics: set.metrics.filter(({ kind }) => /^(latency|error|workload)/.test(kind)),
  }));
  const { recording, calls } = await readHistory(client, { ...plan, sets }, period, { onProgress });
  const { services } = findEntry(slo.entryServices, [recording], calls);
  if (services.length === 0)
    throw new InputError('an SLO is of the service that users call. Name it with --entry-service.');
  return services.flatMap((service) => breachesOf(recording, service, slo));
}

/** With no alert's name and no SLO, there are no incidents. */
export async function findPastIncidents(
  client: PrometheusClient,
  plan: Plan,
  wanted: Scope & { period: Period; alerts: string[]; slo?: Slo },
  onProgress?: (progress: Progress) => void,
): Promise<PastIncidents> {
  const { period, alerts: names, slo } = wanted;
  const all = await readTeamAlerts(client, wanted, period);
  const alerts = all.filter((alert) => !isStanding(alert, period));
  const unknown = names.find((name) => !alerts.some((alert) => alert.name === name));
  if (unknown !== undefined)
    throw new InputError(
      `the alert "${unknown}" did not begin to fire in the period. ` +
        (alerts.length > 0 ? `These did: ${listSome(tally(alerts))}.` : 'No alert did.'),
    );
  const troubles: Trouble[] = [
    ...alerts.filter(({ name }) => names.includes(name)),
    ...(slo ? await findBreaches(client, plan, period, slo, onProgress) : []),
  ];
  const others = alerts.filter(({ name }) => !names.includes(name));
  return {
    // An alert names where the trouble showed, so the faulty service is left for the user to give.
    labels: joinPeriods(troubles, SAME_INCIDENT_SECONDS).map(
      ({ name, fromSeconds, toSeconds }) => ({
        startSeconds: null,
        failureSeconds: Math.floor(fromSeconds),
        endSeconds: Math.min(period.toSeconds, Math.ceil(toSeconds) + plan.stepSeconds),
        service: null,
        fault: name,
        origin: `${name} at ${formatTime(Math.floor(fromSeconds))}`,
      }),
    ),
    unhealthy: others,
    otherAlerts: tally(others),
  };
}
