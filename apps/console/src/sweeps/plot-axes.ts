import type { LeaderboardRow, Sweep } from '@forewarn/contracts';
import { labelOf } from '../evaluation/figures.ts';
import { formatNumber, formatSampled } from '../format.ts';

export interface PlotAxis {
  key: string;
  /** Where a trial's line crosses it. */
  place(trial: LeaderboardRow): number | null;
  option: object;
}

type Parameter = Sweep['parameters'][string];

/** A log axis is drawn as a plain one over exponents, so that it can end where its range does. */
function axisOf(parameter: Parameter): { place(value: unknown): number; option: object } {
  if ('values' in parameter) {
    const texts = parameter.values.map((value) => JSON.stringify(value));
    return {
      place: (value) => texts.indexOf(JSON.stringify(value)),
      option: { type: 'category', data: parameter.values.map((value) => formatSampled(value)) },
    };
  }
  const isLog = parameter.scale === 'log';
  const place = (value: unknown): number => (isLog ? Math.log10(Number(value)) : Number(value));
  const [min, max] = [place(parameter.min), place(parameter.max)];
  const formatter = (at: number): string =>
    formatNumber(isLog ? Number((10 ** at).toPrecision(2)) : at);
  const ticks = parameter.integer && !isLog ? { minInterval: 1 } : { interval: (max - min) / 4 };
  return { place, option: { min, max, ...ticks, axisLabel: { formatter } } };
}

/** One for each parameter, and then the metric's. */
export function axesOf({ parameters, metric }: Sweep): PlotAxis[] {
  const varied = Object.entries(parameters).map(([key, parameter]): PlotAxis => {
    const { place, option } = axisOf(parameter);
    const name = key.replace(/\.(?=[^.]*$)/, '.\n');
    return { key, place: (trial) => place(trial.parameters[key]), option: { name, ...option } };
  });
  // A long label takes two lines, as a parameter's does.
  const name = labelOf(metric.name).replace(/^(.{10,}?) (?=.{5})/, '$1\n');
  return [
    ...varied,
    { key: metric.name, place: ({ mean }) => mean, option: { name, scale: true } },
  ];
}
