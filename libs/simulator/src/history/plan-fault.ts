import { InputError } from '@forewarn/contracts';
import { range, shuffler } from 'd3-array';
import { advanceQueues, NO_STRESS, type Queue, type Stress } from '../queues.ts';
import type { Random, Range } from '../random.ts';
import type { Period } from '../routine.ts';
import { HISTORY_MECHANISMS, type HistoryFaultKind } from './faults.ts';
import type { FaultRequest } from './options.ts';
import { pressureOn, type Usual } from './pressure.ts';
import { cycleLoad } from './routine.ts';
import type { VariedSystem } from './system.ts';

export interface PlannedFault extends Period {
  kind: HistoryFaultKind;
  /** Index into the system. */
  service: number;
  severity: number;
  rampSeconds: number;
}

const BUILD_UP_SECONDS: Record<'sudden' | 'gradual' | 'latent', Range> = {
  sudden: [1, 40],
  gradual: [120, 6 * 3600],
  latent: [120, 1800],
};
const HOLD_SECONDS: Range = [300, 1800];
const HARMFUL_PRESSURE: Range = [1.4, 15];
/** A harmless fault is sized by what it does to its own service, and kept clear of the gateway's SLO. */
const HARMLESS_OWN_PRESSURE: Range = [0.25, 4];
const HARMLESS_PRESSURE: Range = [0.25, 0.6];
/** Severity is chosen for a load this far off, so that drift seldom turns the outcome. */
const LOAD_MARGIN = 1.2;
const SETTLING_SECONDS = 60;

function canHit(
  system: VariedSystem,
  healthy: Queue[],
  kind: HistoryFaultKind,
  at: number,
): boolean {
  const { hitsDatabases, only } = HISTORY_MECHANISMS[kind];
  if (!healthy[at]!.deployed || (system.services[at]!.database && !hitsDatabases)) return false;
  if (only === 'entry') return at === 0;
  return (
    only !== 'awaited' ||
    system.services.some(({ calls }) => calls.some((call) => call.callee === at && call.awaited))
  );
}

/** Chooses a fault's kind, service and size, to suit the system as it is when the fault starts. */
export function planFault(
  { system, usual, healthy }: { system: VariedSystem; usual: Usual[]; healthy: Queue[] },
  request: FaultRequest,
  startSeconds: number,
  random: Random,
): PlannedFault {
  const { services } = system;
  const shuffle = shuffler(random.unit);
  const allowed = shuffle(range(services.length)).filter(
    (at) => (request.service ?? services[at]!.name) === services[at]!.name,
  );
  const kind = shuffle([...request.kinds]).find((one) =>
    allowed.some((at) => canHit(system, healthy, one, at)),
  );
  if (!kind) {
    const names = services.slice(0, 20).map(({ name }) => name);
    throw new InputError(
      `${request.service ? `"${request.service}" cannot` : 'No service can'} have a fault of the kind ` +
        `${request.kinds.join(' or ')} at ${request.atSeconds} s. The services are: ${names.join(', ')}`,
    );
  }
  const { onset, total, stress } = HISTORY_MECHANISMS[kind];
  const buildUpSeconds =
    request.buildUpSeconds ?? Math.round(random.logBetween(BUILD_UP_SECONDS[onset]));
  const holdSeconds = request.holdSeconds ?? random.integer(HOLD_SECONDS);
  const load = cycleLoad(system, startSeconds + buildUpSeconds) / cycleLoad(system, startSeconds);

  function pressure(at: number, level: number, on: number, margin: number): number {
    const queues = healthy.map((queue) => ({ ...queue, stress: NO_STRESS }));
    queues[at]!.stress = { ...NO_STRESS, ...stress(level) };
    advanceQueues(services, queues, load * margin, SETTLING_SECONDS);
    return pressureOn(queues[on]!, usual[on]!);
  }
  const candidates = allowed.filter((at) => canHit(system, healthy, kind, at));
  const canHarm = (at: number): boolean =>
    pressure(at, 1, 0, 1 / LOAD_MARGIN) > HARMFUL_PRESSURE[0];
  const suits = (at: number): boolean => (request.harmful ? canHarm(at) : !total || !canHarm(at));
  const service = candidates.find(suits) ?? candidates[0]!;

  /** The level that puts service `on` under `wanted` pressure, by bisection; 1 if none does. */
  function levelFor(wanted: number, on: number, margin: number): number {
    let [low, high] = [0, 1];
    while (high - low > 1e-5) {
      const middle = (low + high) / 2;
      if (pressure(service, middle, on, margin) < wanted) low = middle;
      else high = middle;
    }
    return high;
  }
  let severity = 1;
  let rampSeconds = buildUpSeconds;
  if (!total && request.harmful) {
    severity = levelFor(random.logBetween(HARMFUL_PRESSURE), 0, 1 / LOAD_MARGIN);
    // It passes the SLO's limit when the build-up ends, and goes on growing.
    if (onset !== 'latent') rampSeconds *= severity / levelFor(1, 0, 1);
  } else if (!total)
    severity = Math.min(
      levelFor(random.logBetween(HARMLESS_OWN_PRESSURE), service, LOAD_MARGIN),
      levelFor(random.between(HARMLESS_PRESSURE), 0, LOAD_MARGIN),
    );
  const endSeconds = startSeconds + buildUpSeconds + holdSeconds;
  return { kind, service, severity, rampSeconds, startSeconds, endSeconds };
}

/** The fault's stress, on top of that of a process that has just started. */
export function stressAt(fault: PlannedFault, start: Stress, timeSeconds: number): Stress {
  const { onset, stress } = HISTORY_MECHANISMS[fault.kind];
  const progress = Math.min(1, (timeSeconds - fault.startSeconds) / fault.rampSeconds);
  const level = fault.severity * (onset === 'latent' ? Math.floor(progress) : progress);
  const added = { ...NO_STRESS, ...stress(level) };
  added.stolenCpu = Math.max(added.stolenCpu, start.stolenCpu);
  added.exceptionRatio = Math.max(added.exceptionRatio, start.exceptionRatio);
  return added;
}
