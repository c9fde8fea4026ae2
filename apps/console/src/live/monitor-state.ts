import type { Monitor, Score } from '@forewarn/contracts';

const BY_URGENCY: Monitor['state'][] = ['critical', 'warning', 'unknown', 'ok'];

/** Every install has a monitor that waits for OTLP, whether or not anybody means to send any. */
export const isInUse = ({ heardAt, source }: Monitor): boolean =>
  heardAt !== null || source.kind !== 'otlp';

/** The lowest is the most urgent. */
export const urgencyOf = (monitor: Monitor): number =>
  isInUse(monitor) ? BY_URGENCY.indexOf(monitor.state) : BY_URGENCY.length;

/** The latest score, unless it no longer holds, as when the source has gone silent. */
export const currentScore = ({ state, latest }: Monitor): Score | undefined =>
  latest?.state === state ? latest : undefined;
