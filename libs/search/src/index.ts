export { rungsBefore, survivesRung, type Halving } from './asha.ts';
export { importances } from './importance.ts';
export type { Choice, Observation, Point, Range, Space, Value } from './space.ts';
export { suggest, type Search } from './suggest.ts';
