// Which stretches of a monitor's recording become cases.
import type { Stretch } from '@forewarn/contracts';
import type { Row } from '@forewarn/store';
import { formatTime } from '@forewarn/telemetry';
import { spanOf } from './incidents.ts';

/** A case holds this much of the time before its incident, and retention spares it. */
export const LEAD_IN_SECONDS = 3600;
/** A fault with no known start may have begun this long before its first sign. */
export const RUN_UP_SECONDS = 600;
/** Healthy time is cut on multiples of this, so that a case keeps its name, and so its role. */
const HEALTHY_CASE_SECONDS = 4 * 3600;
const MIN_HEALTHY_SECONDS = 60;

/** Both ends are included. */
export interface Period {
  fromSeconds: number;
  toSeconds: number;
}

export interface PlannedCase extends Period {
  name: string;
  incident?: Row.Incident;
}

export const incidentCaseName = (id: string): string => `incident-${id}`;

function without(periods: Period[], hole: Period): Period[] {
  return periods
    .flatMap(({ fromSeconds, toSeconds }) => [
      { fromSeconds, toSeconds: Math.min(toSeconds, Math.ceil(hole.fromSeconds) - 1) },
      { fromSeconds: Math.max(fromSeconds, Math.floor(hole.toSeconds) + 1), toSeconds },
    ])
    .filter(({ fromSeconds, toSeconds }) => fromSeconds <= toSeconds);
}

function healthyCases(periods: Period[], budgetSeconds: number): PlannedCase[] {
  const cases: PlannedCase[] = [];
  for (const period of periods.toReversed())
    for (let { toSeconds } = period; toSeconds >= period.fromSeconds && budgetSeconds > 0;) {
      const boundary = Math.floor(toSeconds / HEALTHY_CASE_SECONDS) * HEALTHY_CASE_SECONDS;
      const fromSeconds = Math.max(
        period.fromSeconds,
        boundary,
        toSeconds - Math.floor(budgetSeconds),
      );
      if (toSeconds - fromSeconds >= MIN_HEALTHY_SECONDS) {
        const name = `healthy-${formatTime(Math.max(period.fromSeconds, boundary)).replaceAll(':', '')}`;
        cases.unshift({ name, fromSeconds, toSeconds });
        budgetSeconds -= toSeconds - fromSeconds;
      }
      toSeconds = Math.max(period.fromSeconds, boundary) - 1;
    }
  return cases;
}

/**
 * A case for each confirmed incident, and the rest as healthy cases. The time of an alarm that has no
 * verdict is neither. `recorded` are the unbroken periods that have telemetry, in order.
 */
export function planCases(
  recorded: Period[],
  incidents: Row.Incident[],
  { healthyHours, settleSeconds }: Stretch,
  healthyOnly: boolean,
): { cases: PlannedCase[]; skipped: { case: string; reason: string }[] } {
  const troubles = incidents
    .filter(({ verdict }) => verdict !== 'dismissed')
    .map((incident) => ({ incident, ...spanOf(incident) }))
    .toSorted((a, b) => a.fromSeconds - b.fromSeconds);
  const cases: PlannedCase[] = [];
  const skipped: { case: string; reason: string }[] = [];
  for (const { incident, fromSeconds, toSeconds } of healthyOnly ? [] : troubles) {
    if (incident.verdict !== 'confirmed') continue;
    const name = incidentCaseName(incident.id);
    const period = recorded.find((p) => p.fromSeconds < fromSeconds && fromSeconds < p.toSeconds);
    const before = cases.at(-1);
    if (!period)
      skipped.push({ case: name, reason: 'its start is outside the recorded telemetry' });
    else if (before && before.toSeconds >= fromSeconds)
      skipped.push({ case: name, reason: `it overlaps ${before.name}` });
    else {
      const ends = troubles.map((other) => other.toSeconds).filter((end) => end < fromSeconds);
      const calmSeconds = Math.max(...ends) + settleSeconds + 1;
      if (calmSeconds > fromSeconds - 1)
        skipped.push({
          case: name,
          reason: 'it began before the incident or alarm before it had settled',
        });
      else
        cases.push({
          name,
          incident,
          fromSeconds: Math.max(period.fromSeconds, fromSeconds - LEAD_IN_SECONDS, calmSeconds),
          toSeconds: Math.min(period.toSeconds, toSeconds),
        });
    }
  }
  const unhealthy = troubles.map(({ incident, fromSeconds, toSeconds }) => ({
    fromSeconds: fromSeconds - (incident.start ? 0 : RUN_UP_SECONDS),
    toSeconds: toSeconds + settleSeconds,
  }));
  const calm = [...cases, ...unhealthy].reduce(without, recorded);
  return { cases: [...cases, ...healthyCases(calm, healthyHours * 3600)], skipped };
}
