import { FAULT_KINDS, FULL_MEMORY, MECHANISMS, type Mechanism } from '../faults.ts';
import { TIMEOUT_SECONDS, type Stress } from '../queues.ts';

export const HISTORY_FAULT_KINDS = [
  ...FAULT_KINDS,
  'out-of-memory',
  'crash',
  'traffic-stop',
  'release-errors',
  'release-latency',
  'release-breaks-callers',
  'network-delay',
  'network-loss',
] as const;
export type HistoryFaultKind = (typeof HISTORY_FAULT_KINDS)[number];

export interface HistoryMechanism extends Mechanism {
  /** Which services can have it, where not all can. */
  only?: 'entry' | 'awaited';
  /** It has no mild form. */
  total?: boolean;
  /** It begins with a release, and ends with the release that takes it back. */
  released?: boolean;
  /** It ends with a new process. */
  endsInRestart?: boolean;
}

const CRASHED: Partial<Stress> = { down: true, lostReplyRatio: 1 };

export const HISTORY_MECHANISMS: Record<HistoryFaultKind, HistoryMechanism> = {
  ...MECHANISMS,
  'memory-leak': { ...MECHANISMS['memory-leak'], endsInRestart: true },
  'out-of-memory': {
    onset: 'gradual',
    hitsDatabases: true,
    total: true,
    endsInRestart: true,
    stress: (level) => (level < 1 ? { extraMemory: FULL_MEMORY * level } : CRASHED),
  },
  crash: {
    onset: 'sudden',
    hitsDatabases: true,
    total: true,
    endsInRestart: true,
    stress: () => CRASHED,
  },
  'traffic-stop': {
    onset: 'sudden',
    hitsDatabases: false,
    only: 'entry',
    total: true,
    stress: (level) => ({ lostTraffic: level }),
  },
  'release-errors': { ...MECHANISMS.exceptions, released: true },
  'release-latency': { ...MECHANISMS['growing-delay'], onset: 'sudden', released: true },
  // The new version answers with success, in a form that its callers cannot read.
  'release-breaks-callers': {
    onset: 'sudden',
    hitsDatabases: false,
    only: 'awaited',
    released: true,
    stress: (level) => ({ lostReplyRatio: level }),
  },
  // The service sees only the little that it spends reading a slow request.
  'network-delay': {
    onset: 'sudden',
    hitsDatabases: true,
    only: 'awaited',
    stress: (level) => ({ networkSeconds: TIMEOUT_SECONDS * level, delaySeconds: 0.03 * level }),
  },
  // Lost packets are sent again, and a call fails only when several in a row are lost.
  'network-loss': {
    onset: 'sudden',
    hitsDatabases: true,
    only: 'awaited',
    stress: (level) => ({ networkSeconds: 0.6 * level, lostReplyRatio: level ** 2 }),
  },
};
