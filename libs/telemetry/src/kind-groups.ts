// The one table of what each kind of series measures.
import { LATENCY_KINDS, LOG_KINDS, SPAN_KINDS, SPARSE_KINDS } from './kinds.ts';

export type KindGroup = 'latency' | 'errors' | 'saturation' | 'traffic' | 'other';

const KINDS: Record<Exclude<KindGroup, 'other'>, string[]> = {
  latency: [...LATENCY_KINDS, SPAN_KINDS.median, SPAN_KINDS.slow, SPAN_KINDS.selfTime],
  errors: [...SPARSE_KINDS, LOG_KINDS.warnings, LOG_KINDS.errors, SPAN_KINDS.errors],
  saturation: ['cpu', 'mem', 'diskio', 'socket'],
  /** How much work a service is given. More or less of it is not a fault. */
  traffic: ['workload', LOG_KINDS.lines, SPAN_KINDS.spans],
};

const GROUP_BY_KIND = new Map(
  Object.entries(KINDS).flatMap(([group, kinds]) =>
    kinds.map((kind) => [kind, group as KindGroup]),
  ),
);

export const groupOf = ({ kind }: { kind: string }): KindGroup =>
  GROUP_BY_KIND.get(kind) ?? 'other';
