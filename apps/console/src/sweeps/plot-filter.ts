// The stretches that were dragged out on the plot's axes. Each axis has its own in the URL, as
// `only.network.hidden=0.5~1.5`, in the units in which it is drawn.
import type { LeaderboardRow, Sweep } from '@forewarn/contracts';
import { useSearchParams } from 'react-router';
import type { Stretch } from '../charts/chart.tsx';
import { useQueryChange } from '../widgets/url-state.ts';
import { axesOf } from './plot-axes.ts';

interface PlotFilter {
  /** For each axis. */
  stretches: Stretch[][];
  isSet: boolean;
  admits(trial: LeaderboardRow): boolean;
  set(stretches: Stretch[][]): void;
  clear(): void;
}

const parse = (text: string | null): Stretch[] =>
  (text?.split('_') ?? [])
    .map((part) => part.split('~').map(parseFloat) as Stretch)
    .filter(([low, high]) => low <= high);

const format = (stretches: Stretch[] = []): string | null =>
  stretches.map((ends) => ends.map((end) => Number(end.toPrecision(6))).join('~')).join('_') ||
  null;

export function usePlotFilter(sweep: Sweep): PlotFilter {
  const [query] = useSearchParams();
  const change = useQueryChange();
  const axes = axesOf(sweep);
  const stretches = axes.map(({ key }) => parse(query.get(`only.${key}`)));
  const set = (next: Stretch[][]): void =>
    change(Object.fromEntries(axes.map(({ key }, i) => [`only.${key}`, format(next[i])])));
  const isWithin = (at: number | null, some: Stretch[]): boolean =>
    some.length === 0 || (at !== null && some.some(([low, high]) => low <= at && at <= high));
  return {
    stretches,
    isSet: stretches.some(({ length }) => length > 0),
    admits: (trial) => axes.every(({ place }, i) => isWithin(place(trial), stretches[i]!)),
    set,
    clear: () => set([]),
  };
}
