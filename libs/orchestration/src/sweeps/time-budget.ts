import type { Row } from '@forewarn/store';
import { settingsOf } from './settings.ts';

/** The time that it has been running, without that between an end and a retry. */
export const spentSeconds = ({ earlierSeconds, startedAt, finishedAt }: Row.Sweep): number =>
  earlierSeconds + ((finishedAt?.getTime() ?? Date.now()) - startedAt.getTime()) / 1000;

/** How long it may still suggest trials. Infinity with no budget. */
export const secondsLeft = (sweep: Row.Sweep): number =>
  Math.max(0, (settingsOf(sweep).maxSeconds ?? Infinity) - spentSeconds(sweep));
