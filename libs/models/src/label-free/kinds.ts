import { LATENCY_KINDS, LOG_KINDS, SPAN_KINDS, SPARSE_KINDS } from '@forewarn/telemetry';

export type Group = 'traffic' | 'latency' | 'error' | 'resource';

const KINDS: [Group, string[]][] = [
  ['traffic', ['workload', LOG_KINDS.lines, SPAN_KINDS.spans]],
  ['latency', [...LATENCY_KINDS, SPAN_KINDS.median, SPAN_KINDS.slow, SPAN_KINDS.selfTime]],
  ['error', [...SPARSE_KINDS, LOG_KINDS.warnings, LOG_KINDS.errors, SPAN_KINDS.errors]],
];

/** Any kind that is not known to be something else counts as a resource. */
export const groupOf = ({ kind }: { kind: string }): Group =>
  KINDS.find(([, kinds]) => kinds.includes(kind))?.[0] ?? 'resource';
