// A backtest's outcome as headline figures and as JSON, for the command and the API alike.
import { durationInWords, type BacktestResult } from '@forewarn/contracts';
import { joinPeriods } from '@forewarn/sources';
import { formatTime } from '@forewarn/telemetry';
import { sum } from 'd3-array';
import { stateOf } from './alarms.ts';
import type { Backtest } from './backtest.ts';

const iso = (seconds: number): string => formatTime(Math.round(seconds));

const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Each headline figure, and the words that follow it. */
export function headlines({ alarms, period, comparison }: Backtest): [string, string][] {
  const seconds = period.toSeconds - period.fromSeconds;
  const criticals = alarms.filter((alarm) => stateOf(alarm) === 'critical').length;
  const alarmed = sum(joinPeriods(alarms, 0), (each) => each.toSeconds - each.fromSeconds);
  const share = Number(((100 * alarmed) / (seconds || 1)).toPrecision(2));
  const own: [string, string][] = [
    [
      counted(alarms.length, 'alarm'),
      `in ${durationInWords(seconds)}, on for ${share}% of the time`,
    ],
    [`${criticals} critical`, 'that would have paged'],
  ];
  if (!comparison || comparison.alerts.length === 0) return own;
  const { alerts, added, medianLeadSeconds } = comparison;
  const count = (outcome: string): number => alerts.filter((a) => a.outcome === outcome).length;
  const lead = medianLeadSeconds && `, by a median of ${durationInWords(medianLeadSeconds)}`;
  return [
    ...own,
    [`${count('preceded')} of ${alerts.length}`, `of your alerts preceded${lead ?? ''}`],
    [`${count('missed')} missed`, `of your alerts, and ${count('followed')} caught no sooner`],
    [`${added.length} added`, 'when none of your alerts fired'],
  ];
}

export function alarmsAsJson({
  name,
  alarms,
  comparison,
  found,
}: Backtest): BacktestResult['alarms'] {
  return alarms.map((alarm) => ({
    ...(!found && { case: name }),
    start: iso(alarm.fromSeconds),
    end: iso(alarm.toSeconds),
    state: stateOf(alarm),
    service: alarm.service,
    firstService: alarm.firstService,
    criticalAt: alarm.criticalSeconds === null ? null : iso(alarm.criticalSeconds),
    ongoing: alarm.isOngoing,
    added: comparison?.added.includes(alarm),
    prediction: alarm.prediction,
  }));
}

export const aboutAsJson = ({
  period,
  comparison,
  found,
}: Backtest): Pick<BacktestResult, 'from' | 'to' | 'alerts' | 'found'> => ({
  from: iso(period.fromSeconds),
  to: iso(period.toSeconds),
  alerts: comparison?.alerts.map(({ name, service, severity, outcome, leadSeconds, ...alert }) => ({
    name,
    service,
    severity,
    start: iso(alert.fromSeconds),
    end: iso(alert.toSeconds),
    outcome,
    leadSeconds,
    alarmStart: alert.alarm ? iso(alert.alarm.fromSeconds) : null,
  })),
  found,
});
