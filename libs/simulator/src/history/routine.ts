// What happens to a healthy system. None of it is a fault.
import { range, shuffler } from 'd3-array';
import { randomStream, type Random } from '../random.ts';
import {
  DAY_SECONDS,
  planSurges,
  poissonStarts,
  WARM_UP_SECONDS,
  type Period,
} from '../routine.ts';
import type { HistorySettings } from './options.ts';
import type { VariedService, VariedSystem } from './system.ts';

export const WEEK_SECONDS = 7 * DAY_SECONDS;

export interface RoutineEvent extends Period {
  kind:
    | 'release'
    | 'restart'
    | 'scaling'
    | 'job'
    | 'surge'
    | 'traffic-step'
    | 'new-service'
    | 'retirement';
  /** The gateway, for a change of traffic. */
  service: string;
  /** What it multiplies: a release's or a job's CPU. For scaling and traffic, the new level. */
  factor: number;
  /** What a release or a job multiplies memory by. */
  memoryFactor: number;
}

/** Unix time 0 was a Thursday, so a week's third and fourth days are its weekend. */
const MID_WEEKEND_SECONDS = 3 * DAY_SECONDS;

/** The daily and weekly cycles, as a multiple of the nominal load. */
export function cycleLoad(system: VariedSystem, timeSeconds: number): number {
  const { dailyRatio, peakSecondsUtc, weekendFactor } = system;
  const daily = Math.cos((2 * Math.PI * (timeSeconds - peakSecondsUtc)) / DAY_SECONDS);
  // A local day begins at its quietest hour, and the weekend sets in over the six hours around it.
  const localSeconds = timeSeconds - peakSecondsUtc + DAY_SECONDS / 2 + WEEK_SECONDS;
  const daysAway = Math.abs((localSeconds % WEEK_SECONDS) - MID_WEEKEND_SECONDS) / DAY_SECONDS;
  const weekend = Math.min(1, Math.max(0, 0.5 + 4 * (1 - daysAway)));
  return dailyRatio ** (daily / 2) * (1 + (weekendFactor - 1) * weekend);
}

export const routineEvent = (
  kind: RoutineEvent['kind'],
  service: string,
  startSeconds: number,
  details: Partial<RoutineEvent> = {},
): RoutineEvent => ({
  kind,
  service,
  startSeconds,
  endSeconds: startSeconds + (kind === 'release' || kind === 'restart' ? WARM_UP_SECONDS : 0),
  factor: 1,
  memoryFactor: 1,
  ...details,
});

export function drawRelease(service: string, startSeconds: number, random: Random): RoutineEvent {
  const change = (): number => random.logBetween(random.unit() < 0.2 ? [1 / 3, 3] : [0.92, 1.08]);
  return routineEvent('release', service, startSeconds, {
    factor: change(),
    memoryFactor: change(),
  });
}

/** Every run of a service's job. Its schedule belongs to the system, and not to the recording. */
function jobRuns(service: string, share: number, period: Period, random: Random): RoutineEvent[] {
  if (random.unit() >= share) return [];
  const everySeconds = random.pick([3600, 3600, DAY_SECONDS, DAY_SECONDS, WEEK_SECONDS]);
  const offsetSeconds = 60 * random.integer([0, everySeconds / 60 - 1]);
  const seconds = random.integer(everySeconds === 3600 ? [60, 420] : [180, 1800]);
  const size = { factor: random.logBetween([2, 8]), memoryFactor: random.between([1, 1.15]) };
  const first = Math.ceil((period.startSeconds - offsetSeconds) / everySeconds) * everySeconds;
  return range(first + offsetSeconds, period.endSeconds, everySeconds).map((start) =>
    routineEvent('job', service, start, { ...size, endSeconds: start + seconds }),
  );
}

/** Whether a service can come or go with little change to the rest. */
function isOptional(services: VariedService[], index: number): boolean {
  const { calls, arrivalsPerSecond, workSeconds } = services[index]!;
  if (index === 0) return false;
  if (arrivalsPerSecond > 0) return true;
  const matters = (caller: VariedService): boolean =>
    caller.calls.some(
      ({ callee, awaited, probability }) =>
        callee === index && awaited && probability * workSeconds > 0.25 * caller.workSeconds,
    );
  // The gateway's first callee stays, so that there is always a call for a fault to break.
  return index > 1 && calls.length === 0 && !services.some(matters);
}

/** In time order. */
export function planRoutine(
  { services }: VariedSystem,
  systemSeed: number,
  settings: HistorySettings,
  period: Period,
): RoutineEvent[] {
  const random = randomStream(settings.seed, 'routine');
  const shuffle = shuffler(random.unit);
  const starts = (perDay: number): number[] => poissonStarts(period, perDay, random);
  const entry = services[0]!.name;
  const deployable = services.filter(({ database }) => !database).map(({ name }) => name);
  const optional = shuffle(services.filter((_, index) => isOptional(services, index)));
  return [
    ...starts(settings.releasesPerDay).flatMap((start) => {
      const together = random.unit() < 0.2 ? random.integer([2, 6]) : 1;
      return shuffle([...deployable])
        .slice(0, together)
        .map((name, n) => drawRelease(name, start + n * random.integer([0, 40]), random));
    }),
    ...starts(settings.restartsPerDay).map((start) =>
      routineEvent('restart', random.pick(deployable), start),
    ),
    ...starts(settings.scalingsPerDay).map((start) =>
      routineEvent('scaling', random.pick(deployable), start, {
        factor: random.pick([1, 1.5, 2, 3]),
      }),
    ),
    ...planSurges(period, settings.surgesPerDay, random).map((surge) =>
      routineEvent('surge', entry, surge.startSeconds, surge),
    ),
    ...starts(settings.trafficStepsPerDay).map((start) =>
      routineEvent('traffic-step', entry, start, { factor: random.logBetween([0.65, 1.6]) }),
    ),
    ...shuffle(starts(settings.turnoverPerDay))
      .slice(0, optional.length)
      .map((start, n) =>
        routineEvent(random.pick(['new-service', 'retirement']), optional[n]!.name, start),
      ),
    ...services.flatMap(({ name }) =>
      jobRuns(name, settings.jobShare, period, randomStream(systemSeed, `job of ${name}`)),
    ),
  ]
    .filter(({ startSeconds }) => startSeconds < period.endSeconds)
    .toSorted((a, b) => a.startSeconds - b.startSeconds);
}
