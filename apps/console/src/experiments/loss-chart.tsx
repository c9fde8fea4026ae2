import type { EpochReport, Experiment, JobDetail } from '@forewarn/contracts';
import { max } from 'd3-array';
import type { ReactNode } from 'react';
import { Chart } from '../charts/chart.tsx';
import { tooltip } from '../charts/tooltip.ts';
import { formatNumber } from '../format.ts';
import { Empty } from '../widgets/states.tsx';

export interface LossCurve {
  name: string;
  epochs: EpochReport[];
  of: 'loss' | 'validationLoss';
}

export const trainJobOf = ({ stages }: Experiment): Experiment['stages'][number] =>
  stages.find(({ stage }) => stage === 'train')!;

/** Without the epochs that another run has added to its job since it ended. */
export const curveOf = (run: Experiment, job: JobDetail | undefined): EpochReport[] =>
  job?.curve.filter(({ epoch }) => epoch <= (trainJobOf(run).leftAt?.epoch ?? Infinity)) ?? [];

export const foldsNote = (
  { config }: Experiment,
  curve: EpochReport[] | undefined,
): string | undefined =>
  (curve?.[0]?.epochs ?? 0) > config.training.epochs
    ? 'Cross-validated: the folds are trained in turn, so the loss jumps where one begins.'
    : undefined;

export function LossChart({ curves }: { curves: LossCurve[] }): ReactNode {
  const total = max(curves, ({ epochs }) => epochs[0]?.epochs);
  if (!total) return <Empty title="No epoch has ended" />;
  return (
    <Chart
      label="The loss after each epoch"
      height={280}
      option={() => ({
        legend: { type: 'scroll' },
        xAxis: {
          name: 'Epoch',
          nameGap: 26,
          min: 1,
          max: Math.max(2, total),
          minInterval: 1,
          splitLine: { show: false },
        },
        yAxis: { scale: true },
        tooltip: tooltip('axis', (points) => [
          `Epoch ${points[0].value[0]}`,
          ...points.map(({ seriesName, value }) => `${seriesName}: ${formatNumber(value[1])}`),
        ]),
        series: curves.map(({ name, epochs, of }) => ({
          type: 'line',
          name,
          showSymbol: epochs.length < 30,
          data: epochs.map((report) => [report.epoch, report[of]]),
        })),
      })}
    />
  );
}
