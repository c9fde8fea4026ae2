// When a fault began, what came just before it, and how it spread.
import type { Evidence, Pooled } from '@forewarn/contracts';
import type { Dependency } from '@forewarn/dataset';
import type { Frame } from '@forewarn/features';
import { formatTime } from '@forewarn/telemetry';
import { group, min } from 'd3-array';
import { onsetOf } from './blame.ts';
import { SYMPTOMS } from './strengths.ts';

/** A service has been reached once its latency or errors have news of this strength: about a tenth more. */
const REACHED_STRENGTH = 0.1;
/** As many as a notification can show. */
const MAX_REACHED = 12;

export function storyTeller(
  calls: Dependency[],
  stepSeconds: number,
  { rules }: Pooled,
): (frame: Frame, suspect: string) => Pick<Evidence, 'since' | 'release' | 'spread'> {
  const callsTo = group(calls, ({ callee }) => callee);
  return ({ findings, services }, suspect) => {
    const reachedAt = (service: string): number | undefined =>
      min(findings!.get(service)?.moved ?? [], ({ pool, strength, beganSeconds }) =>
        SYMPTOMS.has(pool) && strength >= REACHED_STRENGTH ? beganSeconds : undefined,
      );
    const callers = new Set(calls.length ? [suspect] : services);
    for (const each of callers)
      for (const { caller } of callsTo.get(each) ?? []) callers.add(caller);
    const reached = [...callers]
      .filter((service) => service !== suspect)
      .flatMap((service) => {
        const seconds = reachedAt(service);
        return seconds === undefined ? [] : { service, seconds };
      })
      .toSorted((a, b) => a.seconds - b.seconds);
    // A bad release may show only in its callers.
    const sinceSeconds = onsetOf(findings!, suspect, 'beganSeconds') ?? reached[0]?.seconds;
    if (sinceSeconds === undefined) return {};
    const released = findings!
      .get(suspect)
      ?.releases.findLast(
        (time) => time >= sinceSeconds - rules.clueSeconds && time <= sinceSeconds + stepSeconds,
      );
    return {
      since: formatTime(sinceSeconds),
      ...(released && { release: { service: suspect, time: formatTime(released) } }),
      spread: [{ service: suspect, seconds: sinceSeconds }, ...reached]
        .slice(0, MAX_REACHED)
        .map(({ service, seconds }) => ({ service, time: formatTime(seconds) })),
    };
  };
}
