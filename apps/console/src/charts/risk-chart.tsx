import type { Prediction } from '@forewarn/contracts';
import { pairs } from 'd3-array';
import type { ReactNode } from 'react';
import { formatFigure, formatShare, formatTime } from '../format.ts';
import type { Palette } from '../shell/theme.ts';
import { toneOf } from '../widgets/values.tsx';
import { Chart } from './chart.tsx';
import { inForceAt, withHoles, type Point } from './holes.ts';
import { MomentKeys } from './moment-keys.tsx';
import { markLines, timeAxis, type TimeMark } from './time-marks.ts';
import { tooltip } from './tooltip.ts';

/** The runs of each state but `ok`. */
function stretchesOf(
  points: Point<Prediction>[],
): { state: string; fromMs: number; toMs: number }[] {
  const changes = points.filter(
    ({ item }, i) => i === 0 || item?.state !== points[i - 1]!.item?.state,
  );
  return pairs(changes).flatMap(([{ ms, item: prediction }, next]) =>
    prediction && prediction.state !== 'ok'
      ? { state: prediction.state, fromMs: ms, toMs: next.ms }
      : [],
  );
}

/** The warning's colour for text is too dark to read as amber in a tint. */
const shadeOf = (state: string, palette: Palette): string =>
  state === 'warning' ? '#f5a700' : palette[toneOf(state)];

function describe({ ms, item: prediction }: Point<Prediction>): string[] {
  if (!prediction) return ['No score'];
  const { state, reason, risk, ranking } = prediction;
  return [
    formatTime(ms),
    reason ? `${state}: ${reason}` : state,
    ...(risk === null ? [] : [`Risk ${formatShare(risk)}`]),
    ...ranking.slice(0, 1).map(({ service, score }) => `${service} ${formatFigure(score)}`),
  ];
}

interface RiskChartProps {
  /** Oldest first. */
  predictions: Prediction[];
  fromMs: number;
  toMs: number;
  marks: TimeMark[];
  picked: string | undefined;
  /** Told the time of a prediction, or in a hole the time that was clicked. */
  onPick(time: string): void;
}

export function RiskChart(props: RiskChartProps): ReactNode {
  const { predictions, fromMs, toMs, marks, picked, onPick } = props;
  const points = withHoles(predictions);
  const line = (read: (prediction: Prediction) => number | null | undefined): (number | null)[][] =>
    points.map(({ ms, item }) => [ms, (item && read(item)) ?? null]);
  const hasRisk = predictions.some(({ risk }) => risk !== null);
  function pick(ms: number): void {
    const time = new Date(Math.round(ms)).toISOString();
    onPick(inForceAt(predictions, time)?.time ?? time);
  }
  return (
    <MomentKeys predictions={predictions} picked={picked} onPick={onPick}>
      <Chart
        label="Risk and the first suspect's score over time, with warnings shaded"
        height={220}
        onPickX={pick}
        option={(palette) => ({
          grid: { top: 44 },
          legend: { itemGap: 8, selectedMode: false },
          xAxis: timeAxis(fromMs, toMs),
          yAxis: { min: 0, max: ({ max }) => Math.max(1, Math.ceil(max) || 0), splitNumber: 2 },
          tooltip: tooltip('axis', ([{ dataIndex }]) => describe(points[dataIndex]!)),
          series: [
            ...(hasRisk
              ? [
                  {
                    type: 'line' as const,
                    name: 'Risk',
                    z: 3,
                    color: palette.accent,
                    lineStyle: { width: 2.25 },
                    data: line(({ risk }) => risk),
                  },
                ]
              : []),
            {
              type: 'line',
              name: 'Suspect',
              color: palette.muted,
              lineStyle: { width: 1 },
              data: line(({ ranking }) => ranking[0]?.score),
              markLine: markLines([...marks, { time: picked, label: '', tone: 'accent' }], palette),
            },
            ...['warning', 'critical', 'unknown'].map((state) => ({
              type: 'line' as const,
              name: state,
              color: `${shadeOf(state, palette)}60`,
              markArea: {
                silent: true,
                itemStyle: {
                  color: shadeOf(state, palette),
                  opacity: 0.18,
                },
                data: stretchesOf(points)
                  .filter((stretch) => stretch.state === state)
                  .map((run): [object, object] => [{ xAxis: run.fromMs }, { xAxis: run.toMs }]),
              },
            })),
          ],
        })}
      />
    </MomentKeys>
  );
}
