import { useComputedColorScheme } from '@mantine/core';
import type { EChartsOption } from 'echarts';
import { BarChart, LineChart, ParallelChart } from 'echarts/charts';
import {
  GridComponent,
  LegendScrollComponent,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
  VisualMapContinuousComponent,
} from 'echarts/components';
import * as echarts from 'echarts/core';
import { CanvasRenderer } from 'echarts/renderers';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import { PALETTES, type Palette } from '../shell/theme.ts';
import { chartTheme } from './chart-theme.ts';

echarts.use([
  BarChart,
  LineChart,
  ParallelChart,
  GridComponent,
  LegendScrollComponent,
  MarkAreaComponent,
  MarkLineComponent,
  TooltipComponent,
  VisualMapContinuousComponent,
  CanvasRenderer,
]);

export type Stretch = [low: number, high: number];

/** An axis's id is its index. */
type BrushEvent = { parallelAxisId: string; intervals: Stretch[] };

interface ChartProps {
  /** What it shows, for those who cannot see it. */
  label: string;
  height: number;
  option(palette: Palette): EChartsOption;
  /** Charts of one group share their pointer. */
  group?: string;
  /** Told where on the horizontal axis a click fell. */
  onPickX?(x: number): void;
  /** Told the index of a clicked bar or line. */
  onPickItem?(index: number): void;
  /** Of a parallel plot: what is dragged out on each axis. */
  brush?: { stretches: Stretch[][]; onChange(stretches: Stretch[][]): void };
}

export function Chart({
  label,
  height,
  option,
  group,
  onPickX,
  onPickItem,
  brush,
}: ChartProps): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const palette = PALETTES[useComputedColorScheme('light', { getInitialValueInEffect: false })];
  const pickItem = useEffectEvent((index: number) => onPickItem?.(index));
  const pickPoint = useEffectEvent((chart: echarts.ECharts, point: number[]) => {
    if (onPickX && chart.containPixel('grid', point))
      onPickX(chart.convertFromPixel('grid', point)[0]!);
  });

  const brushAxis = useEffectEvent(({ parallelAxisId, intervals }: BrushEvent) =>
    brush?.onChange(brush.stretches.with(Number(parallelAxisId), intervals)),
  );

  useEffect(() => {
    const chart = echarts.init(element.current, chartTheme(palette));
    if (group) echarts.connect((chart.group = group));
    chart.on('click', ({ dataIndex }) => pickItem(dataIndex));
    chart.on('axisareaselected', (event) => brushAxis(event as BrushEvent));
    chart.getZr().on('click', ({ offsetX, offsetY }) => pickPoint(chart, [offsetX, offsetY]));
    const observer = new ResizeObserver(() => chart.resize());
    observer.observe(element.current!);
    return () => {
      observer.disconnect();
      chart.dispose();
    };
  }, [palette, group]);

  // Merging keeps what the user has hidden or brushed while new data comes in.
  useEffect(() => {
    echarts
      .getInstanceByDom(element.current!)!
      .setOption(
        { animation: false, useUTC: true, ...option(palette) },
        { replaceMerge: 'series' },
      );
  });

  const brushed = JSON.stringify(brush?.stretches ?? []);
  useEffect(() => {
    const chart = echarts.getInstanceByDom(element.current!)!;
    for (const [parallelAxisIndex, intervals] of (JSON.parse(brushed) as Stretch[][]).entries())
      chart.dispatchAction(
        { type: 'axisAreaSelect', parallelAxisIndex, intervals },
        { silent: true },
      );
  }, [brushed, palette]);

  return <div ref={element} role="img" aria-label={label} style={{ height }} />;
}
