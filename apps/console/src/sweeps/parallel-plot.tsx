import type { LeaderboardRow, Sweep } from '@forewarn/contracts';
import { extent } from 'd3-array';
import type { ReactNode } from 'react';
import { Chart } from '../charts/chart.tsx';
import { tooltip } from '../charts/tooltip.ts';
import { formatFigure, formatNumber, formatSampled } from '../format.ts';
import { Empty } from '../widgets/states.tsx';

const LEAST_AXIS_GAP = 112;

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

interface ParallelPlotProps {
  sweep: Sweep;
  trials: LeaderboardRow[];
  onPick(trial: LeaderboardRow): void;
}

export function ParallelPlot({ sweep, trials, onPick }: ParallelPlotProps): ReactNode {
  // The best are drawn last, on top.
  const measured = trials.filter(({ mean }) => mean !== null).reverse();
  if (measured.length === 0) return <Empty title="No trial has a result yet" />;
  const axes = Object.entries(sweep.parameters).map(([key, parameter]) => ({
    key,
    ...axisOf(parameter),
  }));
  const [low, high] = extent(measured, ({ mean }) => mean) as [number, number];
  const colours = ['#8d96a5', '#7aa5d2', '#3b82f6', '#9333ea', '#f76707'];
  return (
    <div style={{ overflowX: 'auto' }} tabIndex={0} role="group" aria-label="Plot of the trials">
      <div style={{ minWidth: LEAST_AXIS_GAP * (axes.length + 1) }}>
        <Chart
          label={`Each trial as a line through its parameters and its ${sweep.metric.name}`}
          height={320}
          onPickItem={(index) => onPick(measured[index]!)}
          option={(palette) => ({
            parallel: {
              top: 48,
              right: 64,
              bottom: 14,
              left: 52,
              parallelAxisDefault: {
                nameLocation: 'end',
                nameGap: 14,
                nameTextStyle: {
                  color: palette.text,
                  fontSize: 11,
                  fontWeight: 600,
                  lineHeight: 14,
                },
                axisLine: { lineStyle: { color: palette.muted } },
                axisLabel: {
                  color: palette.text,
                  fontSize: 11,
                  textBorderColor: palette.panel,
                  textBorderWidth: 3,
                  width: 110,
                  overflow: 'truncate',
                },
              },
            },
            parallelAxis: [
              ...axes.map(({ key, option }) => ({
                name: key.replace(/\.(?=[^.]*$)/, '.\n'),
                ...option,
              })),
              { name: sweep.metric.name, scale: true },
            ].map((axis, dim) => ({ ...axis, dim })),
            visualMap: {
              show: false,
              dimension: axes.length,
              min: low,
              max: high,
              inRange: { color: sweep.metric.goal === 'maximize' ? colours : colours.toReversed() },
            },
            tooltip: tooltip('item', ([{ dataIndex }]) => {
              const { trial, mean, parameters } = measured[dataIndex]!;
              return [
                `Trial ${trial}: ${formatFigure(mean, 3)}`,
                ...Object.entries(parameters).map(
                  ([key, value]) => `${key} ${formatSampled(value)}`,
                ),
              ];
            }),
            series: {
              type: 'parallel',
              smooth: 0.12,
              progressive: 0,
              z: -1,
              inactiveOpacity: 0.03,
              lineStyle: { width: 1.5, opacity: measured.length > 50 ? 0.45 : 0.8 },
              emphasis: { lineStyle: { width: 3, opacity: 1 } },
              data: measured.map(({ parameters, mean }) => [
                ...axes.map(({ key, place }) => place(parameters[key])),
                mean!,
              ]),
            },
          })}
        />
      </div>
    </div>
  );
}
