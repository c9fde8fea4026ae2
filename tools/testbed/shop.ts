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
export type FaultKind = (typeof FAULT_KINDS)[number];

export interface Fault {
  service: ServiceName;
  kind: FaultKind;
  /** About how long it takes to hurt users. */
  rampSeconds: number;
}
