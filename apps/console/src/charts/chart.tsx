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
}

export function Chart({
  label,
  height,
  option,
  group,
  onPickX,
  onPickItem,
}: ChartProps): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const palette = PALETTES[useComputedColorScheme('light', { getInitialValueInEffect: false })];
  const pickItem = useEffectEvent((index: number) => onPickItem?.(index));
  const pickPoint = useEffectEvent((chart: echarts.ECharts, point: number[]) => {
    if (onPickX && chart.containPixel('grid', point))
      onPickX(chart.convertFromPixel('grid', point)[0]!);
  });

  useEffect(() => {
    const chart = echarts.init(element.current, chartTheme(palette));
    if (group) echarts.connect((chart.group = group));
    chart.on('click', ({ dataIndex }) => pickItem(dataIndex));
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

  return <div ref={element} role="img" aria-label={label} style={{ height }} />;
}
