// The cases of a monitor's recording, given its verdicts.
import type { Stretch } from '@forewarn/contracts';
import { periodThrough, planCases, type IncidentSpan, type Period } from '@forewarn/dataset';
import {
  LEAD_IN_SECONDS,
  RUN_UP_SECONDS,
  secondsOf,
  spanOf,
  suspectOf,
  type RecordedPeriod,
} from '@forewarn/live';
import type { Row } from '@forewarn/store';
import { formatTime } from '@forewarn/telemetry';
import { max, min } from 'd3-array';

export interface RecordedCase extends Period {
  name: string;
  incident?: Row.Incident;
}

export interface Selection extends Stretch {
  /** A dataset whose cases are added. */
  include?: string;
  healthyOnly?: boolean;
}

export const incidentCaseName = (id: string): string => `incident-${id}`;

const serviceOf = (incident: Row.Incident): string | null =>
  incident.service ?? suspectOf(incident);

/** A case keeps its name when only its later part fits the budget. */
function latestHealthy(periods: Period[], budgetSeconds: number): RecordedCase[] {
  const cases: RecordedCase[] = [];
  for (const { fromSeconds, toSeconds } of periods.toReversed()) {
    if (budgetSeconds <= 0) break;
    const name = `healthy-${formatTime(Math.ceil(fromSeconds)).replaceAll(':', '')}`;
    cases.unshift({
      name,
      fromSeconds: Math.max(fromSeconds, toSeconds - budgetSeconds),
      toSeconds,
    });
    budgetSeconds -= toSeconds - fromSeconds;
  }
  return cases;
}

/**
 * A case for each confirmed incident, and the rest as healthy cases. The time of an alarm that has no
 * verdict is neither, and nor is that of a maintenance window.
 */
export function recordedCases(
  recorded: RecordedPeriod[],
  incidents: Row.Incident[],
  { healthyHours, settleSeconds, healthyOnly }: Selection,
  maintenance: Pick<Row.Maintenance, 'from' | 'to'>[] = [],
): { cases: RecordedCase[]; skipped: { case: string; reason: string }[] } {
  const isWanted = ({ verdict }: Row.Incident): boolean => verdict === 'confirmed' && !healthyOnly;
  const spans = incidents
    .filter(({ verdict }) => verdict !== 'dismissed')
    .map((incident): IncidentSpan & { incident: Row.Incident } => {
      const { fromSeconds, toSeconds } = spanOf(incident);
      const isStartKnown = incident.start !== null;
      return {
        incident,
        ...periodThrough(fromSeconds, toSeconds),
        isStartKnown,
        leadInSeconds: isWanted(incident) ? LEAD_IN_SECONDS : isStartKnown ? 0 : RUN_UP_SECONDS,
        settledSeconds: settleSeconds === undefined ? undefined : toSeconds + settleSeconds,
      };
    });
  const periods = recorded.map((each) => periodThrough(each.firstSeconds, each.lastSeconds));
  const windows = maintenance.map(({ from, to }): IncidentSpan & { incident?: undefined } => ({
    ...periodThrough(secondsOf(from), secondsOf(to)),
    isStartKnown: true,
    leadInSeconds: 0,
    settledSeconds: settleSeconds === undefined ? undefined : secondsOf(to) + settleSeconds,
  }));
  const plan = planCases(
    periods,
    [...spans, ...windows],
    max(recorded, (each) => each.stepSeconds) ?? 1,
  );

  const cases: RecordedCase[] = [];
  const skipped: { case: string; reason: string }[] = [];
  for (const { span, fromSeconds, toSeconds } of plan.incidents) {
    const { incident, fromSeconds: beganSeconds } = span;
    if (!incident || !isWanted(incident)) continue;
    const name = incidentCaseName(incident.id);
    const skip = (reason: string): number => skipped.push({ case: name, reason });
    const period = periods.find((p) => p.fromSeconds < beganSeconds && beganSeconds < p.toSeconds);
    const before = cases.at(-1);
    // A case holds one fault. Another in its lead-in would be taught as healthy, and a later one as its doing.
    const others = spans.filter((other) => {
      const services = [serviceOf(incident), serviceOf(other.incident)];
      return !services.includes(null) && services[0] !== services[1];
    });
    const during = others.find(
      (other) => other.fromSeconds < beganSeconds && beganSeconds < other.toSeconds,
    );
    const lastSignSeconds = incident.failure ? secondsOf(incident.failure) : beganSeconds;
    const nextSeconds = min(
      [...others, ...windows].filter((other) => other.fromSeconds > lastSignSeconds),
      (other) => other.fromSeconds,
    );
    if (!period) skip('its start is outside the recorded telemetry');
    else if (during)
      skip(`it began during incident ${during.incident.id}. Dismiss that one if it was no fault`);
    else if (windows.some((w) => w.fromSeconds < beganSeconds && beganSeconds < w.toSeconds))
      skip('it began during a maintenance window');
    else if (before && before.toSeconds > beganSeconds) skip(`it overlaps ${before.name}`);
    else if (fromSeconds >= beganSeconds)
      skip('it began before the incident or alarm before it had settled');
    else
      cases.push({
        name,
        incident,
        fromSeconds: Math.max(period.fromSeconds, fromSeconds),
        toSeconds: Math.min(period.toSeconds, toSeconds, nextSeconds ?? Infinity),
      });
  }
  return { cases: [...cases, ...latestHealthy(plan.healthy, healthyHours * 3600)], skipped };
}
