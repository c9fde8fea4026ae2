import type { Details } from '@forewarn/contracts';
import { sort } from 'd3-array';
import type { XAXisComponentOption } from 'echarts';
import type { ReactNode } from 'react';
import { Chart } from '../charts/chart.tsx';
import { tooltip } from '../charts/tooltip.ts';
import { formatCount, formatFigure } from '../format.ts';
import { Panel } from '../widgets/page.tsx';
import { Empty } from '../widgets/states.tsx';
import { formatInterval } from './figures.ts';

const HEIGHT = 260;
const GUIDE = {
  type: 'line',
  silent: true,
  lineStyle: { type: 'dashed', width: 1 },
  tooltip: { show: false },
} as const;

const shareAxis = (
  name: string,
): Pick<XAXisComponentOption, 'name' | 'min' | 'max' | 'nameGap'> => ({
  name,
  min: 0,
  max: 1,
  nameGap: 26,
});

const NoRisk = (): ReactNode => <Empty title="No curve">It needs a case that fails.</Empty>;

export const PrecisionRecall = ({
  points,
  baseRate,
}: {
  points: Details['precisionRecall'];
  baseRate: number | null;
}): ReactNode => (
  <Panel title="Precision and recall" about="Of alarming from each level of risk upwards">
    {points.length === 0 ? (
      <NoRisk />
    ) : (
      <Chart
        label="The precision-recall curve of the risk"
        height={HEIGHT}
        option={(palette) => ({
          legend: { type: 'scroll' },
          xAxis: shareAxis('Recall'),
          yAxis: shareAxis('Precision'),
          tooltip: tooltip('axis', ([{ dataIndex }]) =>
            Object.entries(points[dataIndex]!).map(
              ([name, value]) => `${name} ${formatFigure(value)}`,
            ),
          ),
          series: [
            {
              type: 'line',
              name: 'Model',
              areaStyle: { opacity: 0.1 },
              data: points.map(({ recall, precision }) => [recall, precision]),
            },
            {
              ...GUIDE,
              name: 'Always on',
              color: palette.muted,
              data: [0, 1].map((x) => [x, baseRate]),
            },
          ],
        })}
      />
    )}
  </Panel>
);

export const Reliability = ({ points }: { points: Details['reliability'] }): ReactNode => (
  <Panel title="Reliability" about="How often a failure followed, with 95% intervals">
    {points.length === 0 ? (
      <NoRisk />
    ) : (
      <Chart
        label="The reliability curve of the risk"
        height={HEIGHT}
        option={(palette) => ({
          legend: { type: 'scroll' },
          xAxis: shareAxis('Risk'),
          yAxis: shareAxis('A failure followed'),
          tooltip: tooltip('axis', ([{ dataIndex }]) => {
            const { risk, observed, interval, readings } = points[dataIndex]!;
            return [
              `Risk ${formatFigure(risk)}`,
              `Followed ${formatFigure(observed)} ${formatInterval('', interval)}`,
              formatCount(readings, 'reading'),
            ];
          }),
          series: [
            {
              type: 'line',
              name: 'Model',
              showSymbol: true,
              symbolSize: 6,
              data: points.map(({ risk, observed }) => [risk, observed]),
              markLine: {
                silent: true,
                symbol: 'none',
                precision: 6,
                lineStyle: { type: 'solid', opacity: 0.4 },
                data: points.flatMap(({ risk, interval }) =>
                  interval
                    ? [interval.map((end) => ({ coord: [risk, end] })) as [object, object]]
                    : [],
                ),
              },
            },
            { ...GUIDE, name: 'Calibrated', color: palette.muted, data: [0, 1].map((x) => [x, x]) },
          ],
        })}
      />
    )}
  </Panel>
);

export function LeadTimes({
  cases,
  onPick,
}: {
  cases: Details['cases'];
  onPick(name: string): void;
}): ReactNode {
  const failing = sort(
    cases.filter(({ leadSeconds }) => leadSeconds !== null),
    ({ leadSeconds }) => -leadSeconds!,
  );
  const missed = failing.filter(({ leadSeconds }) => leadSeconds === 0).length;
  return (
    <Panel
      title="Lead times"
      about={`${missed} of ${failing.length} failures missed. Click a bar to replay it`}
    >
      {failing.length === 0 ? (
        <Empty title="None of these cases fails" />
      ) : (
        <Chart
          label="Each failing case's lead time, longest first"
          height={HEIGHT}
          onPickItem={(index) => onPick(failing[index]!.name)}
          option={(palette) => ({
            xAxis: {
              type: 'category',
              name: 'Failing cases',
              nameGap: 26,
              axisLabel: { show: false },
            },
            yAxis: { name: 'Seconds before users were hit', nameGap: 30 },
            tooltip: tooltip('axis', ([{ dataIndex }]) => {
              const { name, leadSeconds } = failing[dataIndex]!;
              return [name, leadSeconds ? `${formatFigure(leadSeconds, 0)} s ahead` : 'missed'];
            }),
            series: {
              type: 'bar',
              barMinHeight: 4,
              barMaxWidth: 28,
              data: failing.map(({ leadSeconds }, i) => ({
                value: [i, leadSeconds],
                itemStyle: { color: leadSeconds ? palette.accent : palette.critical },
              })),
            },
          })}
        />
      )}
    </Panel>
  );
}
