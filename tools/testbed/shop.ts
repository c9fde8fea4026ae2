/** Who calls whom. Every order passes through every service, so a fault in any can reach users. */
export const CALLS = {
  frontend: ['catalog', 'checkout'],
  catalog: [],
  checkout: ['inventory', 'payment'],
  inventory: [],
  payment: [],
} as const;

export type ServiceName = keyof typeof CALLS;
export const SERVICES = Object.keys(CALLS) as ServiceName[];
export const ENTRY_SERVICE = 'frontend';

export const FAULT_KINDS = [
  'memory-leak',
  'cpu-hog',
  'growing-delay',
  'exhausted-pool',
  'exceptions',
] as const;
/** These end the service's process. */
export const FATAL_KINDS = ['out-of-memory', 'kill'] as const;
export type FaultKind = (typeof FAULT_KINDS | typeof FATAL_KINDS)[number];

export const MEMORY_LIMIT_BYTES = 320 * 2 ** 20;

export interface Fault {
  service: ServiceName;
  kind: FaultKind;
  /** About how long it takes to hurt users. */
  rampSeconds: number;
}
