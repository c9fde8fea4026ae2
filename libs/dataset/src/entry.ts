import { InputError } from '@forewarn/contracts';
import {
  isNonProduction,
  LATENCY_KINDS,
  listSome,
  servicesOf,
  SPAN_KINDS,
  type Recording,
} from '@forewarn/telemetry';
import { rollup } from 'd3-array';
import type { Dependency } from './case.ts';

const ENTRY_NAME = /(^|[-_.])(front[-_]?end|gateway|ingress|ui|web|edge)($|[-_.])/;

export interface Entry {
  services: string[];
  from: 'config' | 'graph' | 'name' | 'none';
}

export const isTimedKind = (kind: string): boolean =>
  LATENCY_KINDS.includes(kind) || kind === SPAN_KINDS.slow;

/** The services that users call: as stated, or else where the call graph or a name makes it plain. */
export function findEntry(
  stated: string[],
  recordings: Recording[],
  dependencies: Dependency[],
): Entry {
  if (stated.length > 0) {
    const known = servicesOf(recordings.flatMap((r) => r.series));
    const unknown = stated.find((service) => !known.includes(service));
    if (unknown && recordings.length > 0)
      throw new InputError(
        `labels.entryService: "${unknown}" has no telemetry. The services are ${listSome(known)}.`,
      );
    return { services: stated.toSorted(), from: 'config' };
  }
  const timed = recordings.flatMap((r) => servicesOf(r.series.filter((s) => isTimedKind(s.kind))));
  const candidates = [
    ...rollup(
      timed,
      (cases) => cases.length,
      (service) => service,
    ),
  ]
    .filter(([, cases]) => cases >= recordings.length / 2)
    .map(([service]) => service)
    .toSorted();
  return inferEntry(candidates, dependencies);
}

/** For a copy such as `web.staging`, what follows its name, if `web` is among `services`. */
function copyAmong(services: string[], service: string): string[] | undefined {
  const [name, ...place] = service.split('.');
  return place.length > 0 && services.includes(name!) ? place : undefined;
}

/** `timed` are the services that have a latency, in name order. */
export function inferEntry(timed: string[], dependencies: Dependency[]): Entry {
  const candidates = timed.filter((service) => !copyAmong(timed, service)?.some(isNonProduction));
  const callees = new Set(dependencies.map((d) => d.callee));
  const called = (service: string): boolean => callees.has(service);
  const callers = new Set(dependencies.map((d) => d.caller));
  const roots = candidates.filter((s) => !called(s) && callers.has(s));
  if (roots.filter((root) => !copyAmong(roots, root)).length === 1)
    return { services: roots, from: 'graph' };
  const named = candidates.filter((service) => ENTRY_NAME.test(service) && !called(service));
  // With no graph, `frontend` beside `payment-gateway` is a guess, and a wrong one changes every label.
  const plain = named.length === 1 || (named.length > 1 && named.every((s) => roots.includes(s)));
  return plain ? { services: named, from: 'name' } : { services: [], from: 'none' };
}
