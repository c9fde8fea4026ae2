import type { Monitor, Score } from '@forewarn/contracts';

const BY_URGENCY: Monitor['state'][] = ['critical', 'warning', 'unknown', 'ok'];

/** The lowest is the most urgent. */
export const urgencyOf = ({ state }: Monitor): number => BY_URGENCY.indexOf(state);

/** The latest score, unless it no longer holds, as when the source has gone silent. */
export const currentScore = ({ state, latest }: Monitor): Score | undefined =>
  latest?.state === state ? latest : undefined;
