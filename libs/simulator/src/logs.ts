import { TIMEOUT_SECONDS, type Queue } from './queues.ts';
import type { Random } from './random.ts';
import { NOMINAL_REQUESTS_PER_SECOND, type Service, type System } from './system.ts';

export interface LogLine {
  timeMicroseconds: number;
  service: string;
  level: 'INFO' | 'WARN' | 'ERROR';
  message: string;
}

interface Source {
  system: System;
  service: Service;
  queue: Queue;
  queues: Queue[];
  requestsPerSecond: number;
}

interface Template {
  level: LogLine['level'];
  perSecond(source: Source): number;
  message(source: Source, random: Random): string;
}

const ACCESS_LOG_SAMPLING = 0.005;
/** Loggers limit their rate, so a storm of errors does not become a storm of lines. */
const MAX_LINES_PER_SECOND = 1.5;

const milliseconds = (seconds: number, random: Random): number =>
  Math.ceil(1000 * seconds * random.between([0.5, 1.5]));

function likeliestFailedCallee({ system, service, queues }: Source): string {
  const failures = service.calls.map(
    ({ callee, probability, awaited }) =>
      Number(awaited) * probability * queues[callee]!.errorRatio,
  );
  return system[service.calls[failures.indexOf(Math.max(...failures))]!.callee]!.name;
}

const TEMPLATES: Template[] = [
  {
    level: 'INFO',
    perSecond: ({ requestsPerSecond }) => ACCESS_LOG_SAMPLING * requestsPerSecond,
    message: ({ service, queue }, random) =>
      service.database
        ? `query read ${random.integer([1, 200])} rows in ${milliseconds(queue.meanSeconds, random)} ms`
        : `request ${random.hex(8)} served in ${milliseconds(queue.meanSeconds, random)} ms`,
  },
  {
    level: 'INFO',
    perSecond: () => 0.02,
    message: (_, random) => `cache refreshed, ${random.integer([100, 9000])} entries`,
  },
  {
    level: 'WARN',
    perSecond: () => 0.008,
    message: (_, random) =>
      `client 10.0.${random.integer([0, 9])}.${random.integer([2, 250])} closed the connection`,
  },
  {
    level: 'WARN',
    perSecond: ({ queue }) => 0.4 * Math.max(0, queue.stress.extraMemory - 0.5),
    message: ({ queue }, random) =>
      `GC paused for ${milliseconds(queue.stress.stolenCpu, random)} ms`,
  },
  {
    level: 'WARN',
    perSecond: ({ queue }) => Math.max(0, queue.stress.lostPool - 0.5),
    message: ({ queue }, random) =>
      `waited ${milliseconds(queue.ownSeconds, random)} ms for a pooled connection`,
  },
  {
    level: 'WARN',
    perSecond: ({ queue }) => queue.backlogSeconds / TIMEOUT_SECONDS,
    message: ({ queue, requestsPerSecond }) =>
      `${Math.ceil(queue.backlogSeconds * requestsPerSecond)} requests are queued`,
  },
  {
    level: 'ERROR',
    perSecond: ({ queue }) => queue.stress.renewalFailuresPerSecond,
    message: (_, random) => `renewal of certificate ${random.hex(8)} was refused by the issuer`,
  },
  {
    level: 'ERROR',
    perSecond: ({ queue, requestsPerSecond }) => requestsPerSecond * queue.ownErrorRatio,
    message: ({ queue }, random) =>
      random.unit() * queue.ownErrorRatio < queue.stress.exceptionRatio
        ? `request ${random.hex(8)} threw IllegalStateException\n  at Handler.run(Handler.java:${random.integer([20, 400])})`
        : `request ${random.hex(8)} timed out after ${1000 * TIMEOUT_SECONDS} ms`,
  },
  {
    level: 'ERROR',
    perSecond: ({ queue, requestsPerSecond }) =>
      requestsPerSecond * (queue.errorRatio - queue.ownErrorRatio),
    message: (source, random) =>
      `request ${random.hex(8)}: call to "${likeliestFailedCallee(source)}" failed`,
  },
];

/** Adds the lines of each level that a service is expected to write in `seconds` to `lines`. */
export function addExpectedLines(
  lines: Record<LogLine['level'], number>,
  source: Source,
  seconds: number,
): void {
  for (const { level, perSecond } of TEMPLATES)
    lines[level] += seconds * Math.max(0, Math.min(perSecond(source), MAX_LINES_PER_SECOND));
}

/** The lines written in the `seconds` before `timeSeconds`, in time order. */
export function writeLogLines(
  system: System,
  queues: Queue[],
  load: number,
  timeSeconds: number,
  seconds: number,
  random: Random,
): LogLine[] {
  const lines: LogLine[] = [];
  for (const [index, service] of system.entries()) {
    const requestsPerSecond = NOMINAL_REQUESTS_PER_SECOND * service.visits * load;
    const source = { system, service, queue: queues[index]!, queues, requestsPerSecond };
    for (const { level, perSecond, message } of TEMPLATES) {
      const rate = Math.min(perSecond(source), MAX_LINES_PER_SECOND);
      for (let left = rate > 0 ? random.poisson(rate * seconds) : 0; left > 0; left--)
        lines.push({
          timeMicroseconds: timeSeconds * 1e6 - random.integer([1, seconds * 1e6]),
          service: service.name,
          level,
          message: message(source, random),
        });
    }
  }
  return lines.sort((a, b) => a.timeMicroseconds - b.timeMicroseconds);
}
