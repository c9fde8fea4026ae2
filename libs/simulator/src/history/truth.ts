import { FULL_MEMORY } from '../faults.ts';
import { IDLE_CPU_SHARE } from '../metrics.ts';
import type { Queue } from '../queues.ts';
import { SLO } from '../slo.ts';
import type { System } from '../system.ts';
import type { HistoryFaultKind } from './faults.ts';
import type { PlannedFault } from './plan-fault.ts';
import { pressureOn, type Usual } from './pressure.ts';

/** What a fault did, free of measurement noise. Times are Unix seconds. */
export interface TrueFault {
  kind: HistoryFaultKind;
  service: string;
  startSeconds: number;
  /** When the gateway had been past its SLO for 45 s. Null if it never was. */
  failureSeconds: number | null;
  /** When the violation that became the failure began. */
  violationSeconds: number | null;
  /** When the process died, if it did. */
  crashSeconds: number | null;
  /** Null when the recording ends with the fault still on. */
  endSeconds: number | null;
  /** The services that it moved, in order, with the faulty one first. Empty if it moved none. */
  path: { service: string; timeSeconds: number }[];
}

const BREACH_SECONDS = SLO.violations * SLO.sampleSeconds;
/** The least changes, against the same system with no fault, that count as a move. */
const MOVED = { latency: 1.2, cpu: 1.2, errorRatio: 0.005, leaked: 0.05, lostTraffic: 0.2 };

const repliesWorse = (queue: Queue, healthy: Queue): boolean =>
  queue.meanSeconds > MOVED.latency * healthy.meanSeconds ||
  queue.errorRatio > healthy.errorRatio + MOVED.errorRatio;

const runsWorse = ({ stress, cpuShare }: Queue, healthy: Queue): boolean =>
  stress.down ||
  stress.lostTraffic > MOVED.lostTraffic ||
  stress.extraMemory > MOVED.leaked * FULL_MEMORY ||
  stress.renewalFailuresPerSecond + stress.maskedErrorRatio > 0 ||
  IDLE_CPU_SHARE + cpuShare > MOVED.cpu * (IDLE_CPU_SHARE + healthy.cpuShare);

/** Fills in a fault's truth, from the queues with and without it at each time while it is on. */
export function watchFault(
  system: System,
  fault: PlannedFault,
  usual: Usual,
): { truth: TrueFault; observe(queues: Queue[], healthy: Queue[], timeSeconds: number): void } {
  const truth: TrueFault = {
    kind: fault.kind,
    service: system[fault.service]!.name,
    startSeconds: fault.startSeconds,
    failureSeconds: null,
    violationSeconds: null,
    crashSeconds: null,
    endSeconds: null,
    path: [],
  };
  const moved = new Set<number>();
  let violatingSince: number | null = null;

  function observe(queues: Queue[], healthy: Queue[], timeSeconds: number): void {
    function note(index: number): void {
      if (!moved.has(index)) truth.path.push({ service: system[index]!.name, timeSeconds });
      moved.add(index);
    }
    const faulty = queues[fault.service]!;
    if (runsWorse(faulty, healthy[fault.service]!)) note(fault.service);
    for (let index = fault.service; index >= 0; index--) {
      if (!queues[index]!.deployed || !repliesWorse(queues[index]!, healthy[index]!)) continue;
      note(fault.service);
      note(index);
    }
    if (faulty.stress.down) truth.crashSeconds ??= timeSeconds;

    violatingSince = pressureOn(queues[0]!, usual) > 1 ? (violatingSince ?? timeSeconds) : null;
    if (truth.failureSeconds !== null || violatingSince === null) return;
    if (timeSeconds - violatingSince < BREACH_SECONDS) return;
    truth.violationSeconds = violatingSince;
    truth.failureSeconds = violatingSince + BREACH_SECONDS;
  }
  return { truth, observe };
}
