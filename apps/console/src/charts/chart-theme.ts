import { FONT, type Palette } from '../shell/theme.ts';

export const seriesColours = (palette: Palette): string[] =>
  (['accent', 'warning', 'ok', 'fitted', 'teal', 'critical'] as const).map((name) => palette[name]);

export function chartTheme(palette: Palette): object {
  const { panel, line, text, muted } = palette;
  const axis = {
    axisLine: { lineStyle: { color: line } },
    axisTick: { show: false },
    axisLabel: { color: muted, fontSize: 11, hideOverlap: true },
    splitLine: { lineStyle: { color: line, opacity: 0.7 } },
    nameLocation: 'middle',
    nameTextStyle: { color: muted, fontSize: 11 },
  };
  return {
    color: seriesColours(palette),
    textStyle: { fontFamily: FONT },
    grid: {
      top: 32,
      right: 14,
      bottom: 4,
      left: 4,
      outerBounds: { top: 0, right: 0, bottom: 0, left: 0 },
    },
    valueAxis: axis,
    timeAxis: axis,
    categoryAxis: axis,
    line: { showSymbol: false, symbol: 'circle', lineStyle: { width: 1.75 } },
    legend: {
      top: 0,
      left: 0,
      bottom: 'auto',
      icon: 'roundRect',
      itemWidth: 12,
      itemHeight: 4,
      itemGap: 16,
      textStyle: { color: muted },
      pageTextStyle: { color: muted },
    },
    tooltip: {
      confine: true,
      backgroundColor: panel,
      borderColor: line,
      textStyle: { color: text, fontSize: 12 },
    },
  };
}
