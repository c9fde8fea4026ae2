import type { FigureName } from '@forewarn/contracts';
import { groups } from 'd3-array';
import { init, type CustomSeriesOption, type EChartsOption, type SeriesOption } from 'echarts';
import { formatCell, printable } from '../table.ts';
import type { Report, ReportRow } from './report.ts';

const SIZE = { width: 720, height: 420 };
/** Okabe and Ito's, which stay apart for colour-blind readers. A plot has no more lines than these. */
const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9'];
const WHISKER_PIXELS = 4;

type Line = [name: string, rows: ReportRow[]];

const label = (value: unknown): string => printable(formatCell(value));

/** Draws data of [x, low, high]. */
const whiskers = (color: string, data: number[][]): CustomSeriesOption => ({
  type: 'custom',
  encode: { x: 0, y: [1, 2] },
  data,
  renderItem(_, { coord, value }) {
    const [low, high] = [1, 2].map((end) => coord([value(0), value(end)]) as [number, number]);
    const cap = ([x, y]: [number, number]): number[][] =>
      [0, -WHISKER_PIXELS, WHISKER_PIXELS, 0].map((offset) => [x + offset, y]);
    const points = [...cap(low!), ...cap(high!)];
    return { type: 'polyline', shape: { points }, style: { stroke: color, fill: 'none' } };
  },
});

/** `figure` against the parameter `key`, with its spread and baseline. */
function chartOf(report: Report, figure: FigureName, key: string, lines: Line[]): EChartsOption {
  const parameter = report.parameters[key]!;
  const choices = 'values' in parameter ? parameter.values : undefined;
  const names = choices?.map((value) => JSON.stringify(value));
  const joined = (choices ?? []).every((value) => typeof value === 'number');
  const series = lines.flatMap(([name, rows], i): SeriesOption[] => {
    const color = COLOURS[i]!;
    const points = rows.flatMap(({ parameters, figures }) => {
      const x = names ? names.indexOf(JSON.stringify(parameters[key])) : Number(parameters[key]);
      return figures[figure] ? [{ x, ...figures[figure] }] : [];
    });
    // Trials that share an x differ in another parameter, and a line through them would mean nothing.
    const type =
      joined && report.method === 'grid' && new Set(points.map((p) => p.x)).size === points.length
        ? 'line'
        : 'scatter';
    return [
      { type, name, color, data: points.map(({ x, mean }) => [x, mean]) },
      {
        type,
        name: lines.length > 1 ? `${name}, baseline` : 'baseline',
        color,
        symbol: 'emptyDiamond',
        lineStyle: { type: 'dashed', width: 1 },
        data: points.map(({ x, baseline }) => [x, baseline ?? NaN]),
      },
      whiskers(
        color,
        points.flatMap(({ x, mean, spread }) =>
          spread ? [[x, mean - spread, mean + spread]] : [],
        ),
      ),
    ];
  });
  return {
    animation: false,
    backgroundColor: 'white',
    title: { text: `${figure} on ${report.dataset}`, textStyle: { fontSize: 14 } },
    legend: { bottom: 4 },
    grid: { left: 56, right: 24, top: 48, bottom: 84 + 12 * lines.length },
    xAxis: {
      name: key,
      nameLocation: 'middle',
      nameGap: 44,
      ...(choices
        ? {
            type: 'category',
            data: choices.map(label),
            axisLabel: {
              interval: choices.length > 12 ? 'auto' : 0,
              width: 600 / Math.min(12, choices.length),
              overflow: 'break',
            },
          }
        : {
            type: 'scale' in parameter && parameter.scale === 'log' ? 'log' : 'value',
            scale: true,
          }),
    },
    yAxis: { type: 'value' },
    series,
  };
}

/** A small grid is one plot along its last parameter. Any other sweep has one for each parameter. */
function viewsOf({ method, parameters, rows }: Report): { key: string; lines: Line[] }[] {
  const keys = Object.keys(parameters);
  const others = keys.slice(0, -1);
  const lines = groups(
    rows,
    (row) => others.map((key) => `${key} ${label(row.parameters[key])}`).join(', ') || 'model',
  );
  return method === 'grid' && lines.length <= COLOURS.length
    ? [{ key: keys.at(-1)!, lines }]
    : keys.map((key) => ({ key, lines: [['model', rows]] }));
}

/** The SVG of each plot, by a file name made of nothing but figure names and config keys. */
export function plotsOf(report: Report): Map<string, string> {
  const plots = new Map<string, string>();
  for (const figure of report.figures.filter((name) =>
    report.rows.some((row) => row.figures[name]),
  ))
    for (const { key, lines } of viewsOf(report)) {
      const chart = init(null, null, { renderer: 'svg', ssr: true, ...SIZE });
      chart.setOption(chartOf(report, figure, key, lines));
      plots.set(`${figure}-by-${key}.svg`, chart.renderToSVGString());
      chart.dispose();
    }
  return plots;
}
