// Compares decisions with what truly happened in the simulation.
import { isAlarm } from '@forewarn/contracts';
import type { History, TrueFault } from '@forewarn/simulator';
import type { Decision } from './rules.ts';

/** An alarm counts when it begins, and again for each time this long that it stays on. */
const REPEAT_SECONDS = 1800;
/** An alarm may take this long to clear after a fault has ended. */
const CLEARING_SECONDS = 600;
/** Routine is listed as a possible cause for this long after it has ended. */
const CAUSE_SECONDS = { service: 3 * 3600, traffic: 900 };

export const secondsOf = ({ time }: { time: string }): number => Date.parse(time) / 1000;
export const minutes = (seconds?: number): string =>
  seconds === undefined ? '-' : (seconds / 60).toFixed(0);

export const isDuring = (fault: TrueFault, timeSeconds: number, afterSeconds = 0): boolean =>
  timeSeconds > fault.startSeconds && timeSeconds <= (fault.endSeconds ?? Infinity) + afterSeconds;

export const whileHealthy = (decisions: Decision[], faults: TrueFault[]): Decision[] =>
  decisions.filter(
    (d) => !faults.some((fault) => isDuring(fault, d.timeSeconds, CLEARING_SECONDS)),
  );

/** The decisions at which an alarm counts. */
export function counted(alarms: Decision[]): Decision[] {
  const kept: Decision[] = [];
  for (const alarm of alarms)
    if (alarm.timeSeconds - (kept.at(-1)?.timeSeconds ?? -Infinity) >= REPEAT_SECONDS)
      kept.push(alarm);
  return kept;
}

/** When the process died or users were first hurt, whichever came first. Undefined if neither happened. */
export function deadlineOf({ crashSeconds, violationSeconds }: TrueFault): number | undefined {
  return crashSeconds === null && violationSeconds === null
    ? undefined
    : Math.min(crashSeconds ?? Infinity, violationSeconds ?? Infinity);
}

/**
 * From the start of the alarm that is on at the deadline, where a pause of up to half an hour does
 * not end one. A stray alarm early in a long fault thus earns no lead. It is negative if the alarm
 * came late, and undefined if none began during the fault.
 */
export function leadSeconds(
  decisions: Decision[],
  fault: TrueFault,
  counts: (decision: Decision) => boolean = ({ state }) => isAlarm(state),
): number | undefined {
  const deadline = deadlineOf(fault)!;
  const onsets: number[] = [];
  let lastSeconds = -Infinity;
  for (const decision of decisions) {
    const { timeSeconds } = decision;
    if (!counts(decision)) continue;
    if (timeSeconds - lastSeconds > REPEAT_SECONDS) onsets.push(timeSeconds);
    lastSeconds = timeSeconds;
  }
  const onAtDeadline = decisions.some(
    (d) => counts(d) && d.timeSeconds <= deadline && d.timeSeconds > deadline - REPEAT_SECONDS,
  );
  const onset = onAtDeadline
    ? onsets.findLast((seconds) => seconds <= deadline)
    : onsets.find((seconds) => seconds > deadline);
  return onset !== undefined && isDuring(fault, onset) ? deadline - onset : undefined;
}

/** What the simulation had lately done to the suspect, to its callees, or to the traffic. */
export function causesOf({ timeSeconds, suspect }: Decision, history: History): string {
  const ago = (seconds: number): string => `${minutes(timeSeconds - seconds)} min ago`;
  const related = new Set([suspect]);
  for (const { caller, callee } of history.calls) if (caller === suspect) related.add(callee);
  const routine = history.routine.flatMap(
    ({ kind, service, startSeconds, endSeconds, ...size }) => {
      const isTraffic = kind === 'surge' || kind === 'traffic-step';
      const sinceSeconds =
        timeSeconds - (isTraffic ? CAUSE_SECONDS.traffic : CAUSE_SECONDS.service);
      if (startSeconds > timeSeconds || endSeconds < sinceSeconds) return [];
      if (!isTraffic && !related.has(service)) return [];
      const memory = size.memoryFactor === 1 ? '' : `, memory x${size.memoryFactor.toFixed(1)}`;
      return `${kind} of ${service} (x${size.factor.toFixed(1)}${memory}) ${ago(startSeconds)}`;
    },
  );
  const faults = history.faults
    .filter((fault) => isDuring(fault, timeSeconds, CAUSE_SECONDS.service))
    .map(({ kind, service, endSeconds }) => `${kind} of ${service} ended ${ago(endSeconds!)}`);
  return [...faults, ...routine.toReversed().slice(0, 3)].join('; ') || 'noise or a cycle';
}

/** How a list of services compares with those that the fault had truly moved by then. */
export function matchPath(
  named: string[],
  fault: TrueFault,
  timeSeconds: number,
): { precision: number; recall: number; rootFirst: boolean } {
  const moved = fault.path.filter((step) => step.timeSeconds <= timeSeconds).map((s) => s.service);
  const both = named.filter((service) => moved.includes(service)).length;
  return {
    precision: both / Math.max(1, named.length),
    recall: both / Math.max(1, moved.length),
    rootFirst: named[0] === fault.service,
  };
}
