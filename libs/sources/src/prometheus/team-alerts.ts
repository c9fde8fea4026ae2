// When a team's own alerting rules fired, from the series `ALERTS` that Prometheus keeps of them.
import type { Period } from '@forewarn/dataset';
import { Places, serviceOfLabels, withPlace } from '@forewarn/telemetry';
import { groups, sort } from 'd3-array';
import type { PrometheusClient } from './client.ts';
import type { Scope } from './discovery/survey.ts';
import { gridOver, piecesOf } from './history.ts';
import { anyOf, quote, selector } from './promql.ts';
import { serviceName } from './replies.ts';

/** Rules are seldom evaluated more often, so no firing falls between two steps. */
const STEP_SECONDS = 15;
const ROWS_PER_QUERY = 2880;
/** An alert that comes back this soon has gone on. */
const FLAP_SECONDS = 300;

/** One stretch of firing. Its times are those of the rule's first and last evaluations that fired. */
export interface TeamAlert extends Period {
  name: string;
  /** The one that its labels name, which may only be where the trouble showed. */
  service: string | null;
  severity: string | null;
}

/** Periods that overlap, or that are no more than `gapSeconds` apart, become one. */
export function joinPeriods<Item extends Period>(periods: Item[], gapSeconds: number): Item[] {
  const joined: Item[] = [];
  for (const next of sort(periods, ({ fromSeconds }) => fromSeconds)) {
    const last = joined.at(-1);
    if (last && next.fromSeconds - last.toSeconds <= gapSeconds)
      last.toSeconds = Math.max(last.toSeconds, next.toSeconds);
    else joined.push({ ...next });
  }
  return joined;
}

/** In the order in which they began. An alert that lacks one of the scope's labels counts. */
export async function readTeamAlerts(
  client: PrometheusClient,
  { namespaces, labels }: Scope,
  period: Period,
  places: Places = new Places(),
): Promise<TeamAlert[]> {
  const nameOf = places.namer();
  const firing = selector('ALERTS', [
    'alertstate="firing"',
    ...Object.entries(labels).map(([label, value]) => `${label}=~${quote(anyOf([value, '']))}`),
    ...(namespaces.length > 0 ? [`namespace=~${quote(anyOf([...namespaces, '']))}`] : []),
  ]);
  const stretches: TeamAlert[] = [];
  for (const piece of piecesOf(gridOver(period, STEP_SECONDS), ROWS_PER_QUERY))
    for (const { labels: own, values } of await client.queryRange(`timestamp(${firing})`, piece)) {
      const about = {
        name: own.alertname ?? '',
        service: nameOf(withPlace(serviceName(serviceOfLabels(own)), own)) || null,
        severity: own.severity ?? null,
      };
      const times = [...values].filter(Number.isFinite);
      const instants = times.map((time) => ({ ...about, fromSeconds: time, toSeconds: time }));
      stretches.push(...joinPeriods(instants, FLAP_SECONDS));
    }
  const joined = groups(stretches, ({ name, service }) => `${name}\0${service}`).flatMap(
    ([, own]) => joinPeriods(own, FLAP_SECONDS),
  );
  return sort(joined, ({ fromSeconds }) => fromSeconds);
}

/**
 * Whether an alert says nothing of any one time: it was firing when the period began, or it is a
 * heartbeat such as kube-prometheus's `Watchdog`, which has the severity `none`.
 */
export const isStanding = ({ fromSeconds, severity, name }: TeamAlert, period: Period): boolean =>
  fromSeconds <= period.fromSeconds + STEP_SECONDS ||
  severity === 'none' ||
  /^(Watchdog|DeadMansSwitch|InfoInhibitor)$/.test(name);
