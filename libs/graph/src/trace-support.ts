import type { Edge, TraceSupport } from '@forewarn/contracts';
import type { Call } from './hybrid.ts';

const pairOf = (a: string, b: string): string => (a < b ? `${a}\0${b}` : `${b}\0${a}`);

/**
 * LTFP's Table 10, panel B: how many pairs that correlation joined are seen to call each other, in
 * either direction, against pairs drawn at random from `services`. Null with no pair of either sort.
 */
export function traceSupport(
  fitted: Edge[],
  traced: Call[],
  services: ReadonlySet<string>,
): TraceSupport | null {
  const pairs = new Set(fitted.map(({ from, to }) => pairOf(from, to)));
  const called = new Set(
    traced
      .filter(({ caller, callee }) => services.has(caller) && services.has(callee))
      .map(({ caller, callee }) => pairOf(caller, callee)),
  );
  if (pairs.size === 0 || called.size === 0) return null;
  const supported = [...pairs].filter((pair) => called.has(pair)).length;
  const precision = supported / pairs.size;
  const random = called.size / ((services.size * (services.size - 1)) / 2);
  return { pairs: pairs.size, supported, precision, random, enrichment: precision / random };
}
