// Sets Forewarn's alarms beside the team's own alerts. Time alone matches them, since an alert names
// where the trouble showed, and an alarm where it came from.
import type { Period } from '@forewarn/dataset';
import { isStanding, type TeamAlert } from '@forewarn/sources';
import { greatest, least, median } from 'd3-array';
import type { PastAlarm } from './alarms.ts';

/** A rule's window and its `for` can keep it from firing until the trouble has been over this long. */
const RULE_DELAY_SECONDS = 300;

export interface ComparedAlert extends TeamAlert {
  outcome: 'preceded' | 'followed' | 'missed';
  alarm?: PastAlarm;
  /** From the alarm's start to the alert's. Below zero where the alarm followed. */
  leadSeconds: number | null;
}

export interface Comparison {
  alerts: ComparedAlert[];
  /** The names of the alerts that were not compared. */
  standing: string[];
  /** The alarms during which no alert fired. */
  added: PastAlarm[];
  /** Of the alerts that were preceded. */
  medianLeadSeconds: number | null;
}

const overlaps = (alarm: PastAlarm, alert: TeamAlert): boolean =>
  alarm.fromSeconds <= alert.toSeconds && alert.fromSeconds <= alarm.toSeconds + RULE_DELAY_SECONDS;

export function compare(alarms: PastAlarm[], all: TeamAlert[], period: Period): Comparison {
  const compared = all.filter((alert) => !isStanding(alert, period));
  const alerts = compared.map((alert): ComparedAlert => {
    const near = alarms.filter((alarm) => overlaps(alarm, alert));
    const earlier = near.filter(({ fromSeconds }) => fromSeconds < alert.fromSeconds);
    // Of several that were on, the newest gives the least flattering lead.
    const alarm = greatest(earlier, (a) => a.fromSeconds) ?? least(near, (a) => a.fromSeconds);
    if (!alarm) return { ...alert, outcome: 'missed', leadSeconds: null };
    const leadSeconds = Math.round(alert.fromSeconds - alarm.fromSeconds);
    return { ...alert, outcome: leadSeconds > 0 ? 'preceded' : 'followed', alarm, leadSeconds };
  });
  const preceded = alerts.filter(({ outcome }) => outcome === 'preceded');
  return {
    alerts,
    standing: [...new Set(all.filter((alert) => isStanding(alert, period)).map((a) => a.name))],
    added: alarms.filter((alarm) => !compared.some((alert) => overlaps(alarm, alert))),
    medianLeadSeconds: median(preceded, ({ leadSeconds }) => leadSeconds) ?? null,
  };
}
