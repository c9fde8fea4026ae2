import { InputError, parseInput } from '@forewarn/contracts';
import { inNameOrder, type Recording } from '@forewarn/telemetry';
import { drift, randomStream } from '../random.ts';
import { surgeFactor } from '../routine.ts';
import { SLO } from '../slo.ts';
import { ENTRY_SERVICE } from '../system.ts';
import { applyEvent, firstDeployment } from './deployment.ts';
import { HISTORY_MECHANISMS } from './faults.ts';
import { meter } from './meter.ts';
import { historyOptionsSchema, type HistoryOptions } from './options.ts';
import { planFault } from './plan-fault.ts';
import { SLO_LATENCY_FACTOR } from './pressure.ts';
import {
  cycleLoad,
  drawRelease,
  planRoutine,
  routineEvent,
  WEEK_SECONDS,
  type RoutineEvent,
} from './routine.ts';
import { advance, firstState } from './state.ts';
import { drawSystem } from './system.ts';
import { watchFault, type TrueFault } from './truth.ts';

/** A recording of a simulated system, and the truth about it. Times are Unix seconds. */
export interface History {
  recording: Recording;
  calls: { caller: string; callee: string }[];
  entryServices: string[];
  /** The gateway's limits. */
  slo: { latencyP90Seconds: number; errorRatio: number };
  faults: TrueFault[];
  /** Bad releases and their rollbacks too. */
  releases: { service: string; timeSeconds: number }[];
  /** All that happened and was no fault, in time order. */
  routine: RoutineEvent[];
}

const FIRST_MONDAY_SECONDS = Date.UTC(2025, 0, 6) / 1000;
/** The state moves at least this often, so that a row is the mean of what happened in its step. */
const SLICE_SECONDS = { healthy: 60, faulty: SLO.sampleSeconds };
const MAX_SERVICE_ROWS = 20_000_000;

/** Simulates one of many possible systems, with its routine and any number of faults, in memory. */
export function simulateHistory(options: HistoryOptions): History {
  const settings = parseInput(historyOptionsSchema, options, 'simulator options');
  const { seed, systemSeed = seed, stepSeconds } = settings;
  const rows = Math.ceil(settings.durationSeconds / stepSeconds);
  if (rows * settings.services > MAX_SERVICE_ROWS)
    throw new InputError(
      `${rows} rows of ${settings.services} services are too many: the product may be ${MAX_SERVICE_ROWS}. ` +
        'Choose a longer step, a shorter time or fewer services',
    );
  const random = randomStream(seed, 'history');
  const faultRandom = randomStream(seed, 'faults');
  const drawnSeconds = FIRST_MONDAY_SECONDS + random.integer([0, WEEK_SECONDS]);
  const startSeconds =
    Math.ceil((settings.beginSeconds ?? drawnSeconds) / stepSeconds) * stepSeconds;
  const times = Float64Array.from({ length: rows }, (_, n) => startSeconds + (n + 1) * stepSeconds);

  const system = drawSystem(systemSeed, settings.services);
  const { services } = system;
  const indexOf = new Map(services.map(({ name }, index) => [name, index]));
  // An event belongs to the row that ends at or after it, and the first row begins after the start.
  const period = { startSeconds: startSeconds + 1, endSeconds: times.at(-1)! };
  const planned = planRoutine(system, systemSeed, settings, period);
  const surges = planned.filter(({ kind }) => kind === 'surge');
  const comeLater = new Set(planned.filter((e) => e.kind === 'new-service').map((e) => e.service));
  const deployments = services.map(({ name }) =>
    firstDeployment(!comeLater.has(name), startSeconds - random.logBetween([3600, WEEK_SECONDS])),
  );
  const state = firstState(system, deployments, startSeconds);
  const meters = services.map((_, index) => meter(state, index, settings, rows));
  const slowLoad = drift(random, system.loadNoise, 3600, stepSeconds);
  const bursts = drift(random, system.loadNoise / 2, 30, stepSeconds);
  const noises = services.map(({ costNoise, arrivalsPerSecond }, index) => ({
    cost: drift(random, costNoise, random.logBetween([60, 1800]), stepSeconds),
    rate: drift(
      random,
      (index > 0 && arrivalsPerSecond ? 2 : 0.2) * system.loadNoise,
      300,
      stepSeconds,
    ),
  }));

  const faults: TrueFault[] = [];
  const releases: History['releases'] = [];
  const routine: RoutineEvent[] = [];
  let watcher: ReturnType<typeof watchFault> | null = null;
  let trafficLevel = 1;
  let nextEvent = 0;

  function apply(event: RoutineEvent): void {
    const { kind, service } = event;
    applyEvent(deployments[indexOf.get(service)!]!, event);
    if (kind === 'traffic-step') trafficLevel = event.factor;
    if (kind === 'release') releases.push({ service, timeSeconds: event.startSeconds });
  }

  /** Nobody changes a faulty service, since that would cure or hide its fault. */
  function takesPlace({ kind, service }: RoutineEvent): boolean {
    const index = indexOf.get(service)!;
    if (kind === 'surge' || kind === 'traffic-step' || kind === 'new-service') return true;
    return deployments[index]!.deployed && (kind === 'job' || state.fault?.service !== index);
  }

  const nextFaultSeconds = (): number =>
    startSeconds + (settings.faults[faults.length]?.atSeconds ?? Infinity);

  function startFault(): void {
    state.healthy = state.queues.map((queue) => ({ ...queue }));
    const fault = planFault(state, settings.faults[faults.length]!, state.timeSeconds, faultRandom);
    watcher = watchFault(services, fault, state.usual[0]!);
    faults.push(watcher.truth);
    fault.endSeconds = Math.min(fault.endSeconds, nextFaultSeconds());
    state.fault = fault;
    if (HISTORY_MECHANISMS[fault.kind].released)
      apply(drawRelease(watcher.truth.service, fault.startSeconds, faultRandom));
  }

  function endFault(): void {
    const fault = faults.at(-1)!;
    const { released, endsInRestart } = HISTORY_MECHANISMS[fault.kind];
    fault.endSeconds = state.timeSeconds;
    if (released || endsInRestart)
      apply(routineEvent(released ? 'release' : 'restart', fault.service, fault.endSeconds));
    state.fault = watcher = null;
  }

  function advanceSlice(rowSeconds: number, loadNoise: number): void {
    const { fault, timeSeconds } = state;
    const now = Math.min(
      rowSeconds,
      timeSeconds + (fault ? SLICE_SECONDS.faulty : SLICE_SECONDS.healthy),
      fault?.endSeconds ?? nextFaultSeconds(),
    );
    for (; (planned[nextEvent]?.startSeconds ?? Infinity) <= now; nextEvent++) {
      const event = planned[nextEvent]!;
      if (!takesPlace(event)) continue;
      apply(event);
      routine.push(event);
    }
    const load = cycleLoad(system, now) * trafficLevel * surgeFactor(surges, now) * loadNoise;
    advance(state, load, now - timeSeconds);
    for (const one of meters) one.add(now - timeSeconds);
    watcher?.observe(state.queues, state.healthy, now);
    if (now === fault?.endSeconds) endFault();
    if (now === nextFaultSeconds()) startFault();
  }

  for (const [row, rowSeconds] of times.entries()) {
    const loadNoise = Math.exp(slowLoad() + bursts());
    for (const [index, { cost, rate }] of noises.entries()) {
      state.costNoise[index] = Math.exp(cost());
      state.rateNoise[index] = Math.exp(rate());
    }
    while (state.timeSeconds < rowSeconds) advanceSlice(rowSeconds, loadNoise);
    for (const one of meters) one.write(row);
  }

  const usual = state.usual[0]!;
  return {
    recording: { times, stepSeconds, series: inNameOrder(meters.flatMap(({ series }) => series)) },
    calls: services.flatMap(({ name, calls }) =>
      calls.map(({ callee }) => ({ caller: name, callee: services[callee]!.name })),
    ),
    entryServices: [ENTRY_SERVICE],
    slo: {
      latencyP90Seconds: SLO_LATENCY_FACTOR * usual.latencyP90Seconds,
      errorRatio: SLO.errorRatio + usual.errorRatio,
    },
    faults,
    releases,
    routine,
  };
}
