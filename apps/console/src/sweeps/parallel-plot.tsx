import type { LeaderboardRow, Sweep } from '@forewarn/contracts';
import { extent } from 'd3-array';
import type { ReactNode } from 'react';
import { Chart } from '../charts/chart.tsx';
import { tooltip } from '../charts/tooltip.ts';
import { formatFigure, formatSampled } from '../format.ts';
import { Empty } from '../widgets/states.tsx';
import { axesOf } from './plot-axes.ts';
import { usePlotFilter } from './plot-filter.ts';

const LEAST_AXIS_GAP = 112;

interface ParallelPlotProps {
  sweep: Sweep;
  trials: LeaderboardRow[];
  onPick(trial: LeaderboardRow): void;
}

export function ParallelPlot({ sweep, trials, onPick }: ParallelPlotProps): ReactNode {
  const filter = usePlotFilter(sweep);
  // The best are drawn last, on top.
  const measured = trials.filter(({ mean }) => mean !== null).reverse();
  if (measured.length === 0) return <Empty title="No trial has a result yet" />;
  const axes = axesOf(sweep);
  const [low, high] = extent(measured, ({ mean }) => mean) as [number, number];
  const colours = ['#8d96a5', '#7aa5d2', '#3b82f6', '#9333ea', '#f76707'];
  return (
    <div style={{ overflowX: 'auto' }} tabIndex={0} role="group" aria-label="Plot of the trials">
      <div style={{ minWidth: LEAST_AXIS_GAP * axes.length }}>
        <Chart
          label={`Each trial as a line through its parameters and its result`}
          height={320}
          brush={{ stretches: filter.stretches, onChange: filter.set }}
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
            parallelAxis: axes.map(({ option }, dim) => ({ ...option, dim, id: String(dim) })),
            visualMap: {
              show: false,
              dimension: axes.length - 1,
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
              data: measured.map((trial) => axes.map(({ place }) => place(trial)!)),
            },
          })}
        />
      </div>
    </div>
  );
}
