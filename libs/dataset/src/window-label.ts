import type { Incident } from './case.ts';

/**
 * LTFP's Eq. 2 for the window that ends at `timeSeconds`. Undefined for one that its section 5.1
 * leaves out: after the failure, or within the horizon but before the fault. Also undefined
 * during a fault whose outcome is unknown.
 */
export function failsWithin(
  horizonSeconds: number,
  timeSeconds: number,
  incident: Incident | null,
): boolean | undefined {
  if (!incident) return false;
  if (incident.outcomeUnknown)
    return timeSeconds < incident.healthyUntilSeconds ? false : undefined;
  const untilFailure = (incident.failureSeconds ?? Infinity) - timeSeconds;
  if (untilFailure <= 0) return undefined;
  const withinHorizon = untilFailure <= horizonSeconds;
  // Where the start itself counts as the failure, there are no other windows than those before it.
  if (timeSeconds >= incident.startSeconds || incident.failureFrom === 'start')
    return withinHorizon;
  return withinHorizon || timeSeconds >= incident.healthyUntilSeconds ? undefined : false;
}
