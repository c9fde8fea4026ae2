import { formatFigure, formatTable } from '@forewarn/cli';
import { describeEvidence, isAlarm, type Forecast } from '@forewarn/contracts';
import type { History, TrueFault } from '@forewarn/simulator';
import { mean, median, pairs } from 'd3-array';
import {
  causesOf,
  counted,
  deadlineOf,
  isDuring,
  leadSeconds,
  matchPath,
  minutes,
  secondsOf,
  whileHealthy,
} from './judge.ts';
import type { Decision } from './rules.ts';

export const NEEDED_LEAD_SECONDS = 900;
const TIME_LEFT_MINUTES = [0, 15, 30, 60, 180, 1440];

export interface Summary {
  falseWarnings: number;
  falseCriticals: number;
  /** The false warnings that are a true one staying on. */
  lingering: number;
  /** For each fault that did harm. */
  leads: (number | undefined)[];
}

const isCritical = ({ state }: Decision): boolean => state === 'critical';
const isAlarming = ({ state }: Decision): boolean => isAlarm(state);
export const isInTime = (lead?: number): boolean => (lead ?? 0) >= NEEDED_LEAD_SECONDS;
const harmful = ({ faults }: History): TrueFault[] => faults.filter(deadlineOf);
const figure = (value?: number): string => formatFigure(value ?? null);

function printTable(title: string, header: string[], rows: (string | number)[][]): void {
  console.log(`\n${title}\n${rows.length > 0 ? formatTable(header, rows) : 'None.'}`);
}

const dayOf = ({ recording }: History, timeSeconds: number): string =>
  ((timeSeconds - recording.times[0]!) / 86_400).toFixed(3);

export function summarise(decisions: Decision[], history: History): Summary {
  const healthy = whileHealthy(decisions, history.faults);
  const warnings = counted(healthy.filter(isAlarming));
  const lingering = history.faults.flatMap(({ endSeconds }) => {
    if (endSeconds === null) return [];
    const cleared = decisions.find((d) => d.timeSeconds >= endSeconds && !isAlarming(d));
    return warnings.filter(
      ({ timeSeconds }) =>
        timeSeconds > endSeconds && timeSeconds < (cleared?.timeSeconds ?? Infinity),
    );
  });
  return {
    falseWarnings: warnings.length,
    lingering: new Set(lingering).size,
    falseCriticals: counted(healthy.filter(isCritical)).length,
    leads: harmful(history).map((fault) => leadSeconds(decisions, fault)),
  };
}

export function printSummaries(summaries: Record<string, Summary>): void {
  printTable(
    'Alarms. A false critical counts as a false warning too, and a miss as a lead of 0',
    [
      '',
      'false criticals',
      'false warnings',
      'of those, slow to clear',
      'warned 15 min ahead',
      'median lead, min',
    ],
    Object.entries(summaries).map(([name, { falseCriticals, falseWarnings, lingering, leads }]) => [
      name,
      falseCriticals,
      falseWarnings,
      lingering,
      `${leads.filter(isInTime).length} of ${leads.length}`,
      minutes(median(leads, (lead) => Math.max(0, lead ?? 0))),
    ]),
  );
}

export function printFaults(
  decisions: Decision[],
  history: History,
  summaries: Record<string, Summary>,
): void {
  const names = (fault: TrueFault) => (d: Decision) => isAlarming(d) && d.suspect === fault.service;
  printTable(
    'Minutes before the crash or the SLO violation. "moved" is when the fault first changed anything',
    ['day', 'fault', 'service', 'began', 'moved', ...Object.keys(summaries), 'named', 'critical'],
    harmful(history).map((fault, n) => [
      dayOf(history, fault.startSeconds),
      fault.kind,
      fault.service,
      ...[
        deadlineOf(fault)! - fault.startSeconds,
        deadlineOf(fault)! - fault.path[0]!.timeSeconds,
        ...Object.values(summaries).map(({ leads }) => leads[n]),
        leadSeconds(decisions, fault, names(fault)),
        leadSeconds(decisions, fault, isCritical),
      ].map(minutes),
    ]),
  );
  for (const fault of history.faults.filter((one) => !deadlineOf(one)))
    console.log(`${fault.kind} of ${fault.service} did no harm, and is left out.`);
}

export function printMisses(decisions: Decision[], history: History): void {
  const missed = harmful(history).filter((fault) => !isInTime(leadSeconds(decisions, fault)));
  printTable(
    'Misses, as they stood 15 minutes before the harm',
    ['day', 'fault', 'service', 'state', 'first ranked', 'truly moved'],
    missed.map((fault) => {
      const dueSeconds = deadlineOf(fault)! - NEEDED_LEAD_SECONDS;
      const due = decisions.findLast(({ timeSeconds }) => timeSeconds <= dueSeconds);
      const moved = fault.path
        .filter(({ timeSeconds }) => timeSeconds <= dueSeconds)
        .map(
          ({ service, timeSeconds }) => `${service} for ${minutes(dueSeconds - timeSeconds)} min`,
        );
      return [
        dayOf(history, fault.startSeconds),
        fault.kind,
        fault.service,
        due?.state ?? '-',
        due?.suspect ?? '-',
        moved.join(', ') || 'nothing yet',
      ];
    }),
  );
}

export function printFalseAlarms(decisions: Decision[], history: History): void {
  const healthy = whileHealthy(decisions, history.faults);
  const listed = new Set([isAlarming, isCritical].flatMap((is) => counted(healthy.filter(is))));
  printTable(
    'False alarms',
    ['day', 'state', 'evidence', 'in the simulation'],
    healthy
      .filter((alarm) => listed.has(alarm))
      .map((alarm) => [
        dayOf(history, alarm.timeSeconds),
        alarm.state,
        alarm.evidence?.signals.length
          ? describeEvidence(alarm.evidence)[0]!
          : (alarm.suspect ?? '-'),
        causesOf(alarm, history),
      ]),
  );
}

/** A crash is forecast by the service's memory, and any other harm by the entry service's SLO. */
export function printForecasts(decisions: Decision[], history: History): void {
  const ahead = harmful(history).flatMap((fault) => {
    const deadline = deadlineOf(fault)!;
    const crashes = fault.crashSeconds !== null;
    const isOwn = ({ service, kind }: Forecast): boolean =>
      crashes
        ? service === fault.service && kind === 'mem'
        : history.entryServices.includes(service) && kind !== 'mem';
    return decisions
      .filter(({ timeSeconds }) => timeSeconds > fault.startSeconds && timeSeconds < deadline)
      .map(({ timeSeconds, forecast }) => ({
        limit: crashes ? 'memory' : 'SLO',
        leftSeconds: deadline - timeSeconds,
        errorSeconds: forecast && isOwn(forecast) ? Math.abs(secondsOf(forecast) - deadline) : NaN,
      }));
  });
  const rows = ['memory', 'SLO'].flatMap((limit) =>
    pairs(TIME_LEFT_MINUTES).flatMap(([least, most]) => {
      const own = ahead.filter(
        (one) =>
          one.limit === limit && one.leftSeconds > 60 * least && one.leftSeconds <= 60 * most,
      );
      if (own.length === 0) return [];
      const shares = [
        mean(own, (one) => Number(!Number.isNaN(one.errorSeconds))),
        median(own, (one) => one.errorSeconds / one.leftSeconds),
      ];
      const error = minutes(median(own, (one) => one.errorSeconds));
      return [[limit, `${least} to ${most}`, own.length, ...shares.map(figure), error]];
    }),
  );
  printTable(
    'Forecasts, with median errors',
    ['limit', 'minutes left', 'decisions', 'with a forecast', 'error / time left', 'error, min'],
    rows,
  );
  const healthy = whileHealthy(decisions, history.faults);
  const stray = healthy.filter(({ forecast }) => forecast).length;
  console.log(`${stray} of ${healthy.length} decisions with no fault had a forecast.`);
}

export function printPaths(decisions: Decision[], history: History): void {
  const alarms = history.faults.flatMap((fault) => {
    const last = decisions.findLast((d) => d.evidence && isDuring(fault, d.timeSeconds));
    return last ? { fault, timeSeconds: last.timeSeconds, evidence: last.evidence! } : [];
  });
  function figures(servicesOf: (alarm: (typeof alarms)[number]) => string[]): string[] {
    const matches = alarms.map((alarm) =>
      matchPath(servicesOf(alarm), alarm.fault, alarm.timeSeconds),
    );
    return (['precision', 'recall', 'rootFirst'] as const).map((key) =>
      figure(mean(matches, (match) => Number(match[key]))),
    );
  }
  const timeErrors = alarms.flatMap(({ fault, evidence }) =>
    fault.path.flatMap(({ service, timeSeconds }) => {
      const said = evidence.spread?.find((step) => step.service === service);
      return said ? Math.abs(secondsOf(said) - timeSeconds) : [];
    }),
  );
  printTable(
    `The true path, at the last alarm of each of ${alarms.length} faults`,
    ['', 'precision', 'recall', 'faulty service first', 'median error in time, min'],
    [
      [
        'evidence.spread',
        ...figures(({ evidence }) => evidence.spread?.map(({ service }) => service) ?? []),
        minutes(median(timeErrors)),
      ],
      ['the shortest chain of calls', ...figures(({ evidence }) => evidence.path ?? []), '-'],
    ],
  );
}
