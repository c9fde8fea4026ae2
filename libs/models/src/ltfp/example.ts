import type { Window } from '@forewarn/features';
import type { Target } from './targets.ts';

export interface Example {
  window: Window;
  target: Target;
  /** Its share of the draws: half go to healthy windows, and half equally to each incident. */
  share: number;
}
