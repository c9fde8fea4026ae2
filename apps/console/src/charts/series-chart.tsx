import { valueInWords, type Forecast } from '@forewarn/contracts';
import type { LineSeriesOption } from 'echarts';
import { extent } from 'd3-array';
import type { ReactNode } from 'react';
import { formatTime } from '../format.ts';
import { Chart } from './chart.tsx';
import { withHoles } from './holes.ts';
import { markLines, timeAxis, type TimeMark } from './time-marks.ts';
import { tooltip } from './tooltip.ts';

export interface Sample {
  time: string;
  value: number;
}

interface SeriesChartProps {
  label: string;
  kind: string;
  /** Oldest first, and at least one. */
  samples: Sample[];
  /** The sample that the forecast starts from. */
  current: Sample | undefined;
  usualRange: [low: number, high: number] | undefined;
  forecast: Forecast | undefined;
  marks: TimeMark[];
}

/** One series in its unit, against its usual range, and on to its limit if it is heading there. */
export function SeriesChart(props: SeriesChartProps): ReactNode {
  const { label, kind, samples, current, usualRange, forecast, marks } = props;
  const [fromMs, lastMs] = extent(samples, ({ time }) => Date.parse(time)) as [number, number];
  // A limit that is days away would leave no room for what was measured.
  const toMs = Math.max(
    lastMs,
    Math.min(Date.parse(forecast?.time ?? '') || 0, 2 * lastMs - fromMs),
  );
  const inWords = (value: number): string => valueInWords(kind, value);
  const dashed = (color: string, data: number[][]): LineSeriesOption => ({
    type: 'line',
    color,
    silent: true,
    tooltip: { show: false },
    lineStyle: { width: 1.25, type: 'dashed' },
    data,
  });
  return (
    <Chart
      label={label}
      height={150}
      group="series"
      option={(palette) => ({
        grid: { top: 20, left: 44 },
        xAxis: { ...timeAxis(fromMs, toMs), splitNumber: 3 },
        yAxis: {
          splitNumber: 2,
          min: ({ min }) => Math.min(0, min),
          axisLabel: { formatter: inWords },
        },
        tooltip: tooltip(
          'axis',
          ([
            {
              value: [ms, value],
            },
          ]) => [formatTime(ms!), typeof value === 'number' ? inWords(value) : 'No value'],
        ),
        series: [
          {
            type: 'line',
            color: palette.accent,
            lineStyle: { width: 1.5 },
            data: withHoles(samples).map(({ ms, item }) => [ms, item?.value ?? null]),
            markLine: markLines(marks, palette),
            markArea: {
              silent: true,
              itemStyle: {
                color: palette.ok,
                borderColor: palette.ok,
                borderWidth: 2,
                opacity: 0.25,
              },
              data: usualRange ? [[{ yAxis: usualRange[0] }, { yAxis: usualRange[1] }]] : [],
            },
          },
          ...(forecast && current
            ? [
                dashed(
                  palette.critical,
                  [fromMs, toMs].map((ms) => [ms, forecast.limit]),
                ),
                dashed(palette.accent, [
                  [Date.parse(current.time), current.value],
                  [Date.parse(forecast.time), forecast.limit],
                ]),
              ]
            : []),
        ],
      })}
    />
  );
}
