import type { Experiment, Job, RunStatus, Sweep } from '@forewarn/contracts';
import { Progress, Text } from '@mantine/core';
import { sum } from 'd3-array';
import type { ReactNode } from 'react';
import { formatDuration } from '../format.ts';
import { toneOf } from '../widgets/values.tsx';

const ENDED: RunStatus[] = ['succeeded', 'pruned', 'failed', 'cancelled'];

export const isUnderWay = ({ finishedAt }: { finishedAt: string | null }): boolean => !finishedAt;

export const endedTrials = ({ counts }: Sweep): number => sum(ENDED, (status) => counts[status]);

const withEta = (text: string, etaSeconds: number | null): string =>
  etaSeconds === null ? text : `${text}, about ${formatDuration(etaSeconds)} left`;

const Caption = ({ children }: { children: string }): ReactNode => (
  <Text size="xs" c="dimmed" mt={4}>
    {children}
  </Text>
);

export const JOB_LABELS: Record<Job['stage'], string> = {
  preprocess: 'Reading the cases',
  'graph-fit': 'Fitting the graph',
  train: 'Training',
  evaluate: 'Evaluating',
  gate: 'The gate',
  recalibrate: 'Setting thresholds',
  'graph-refresh': 'Refitting the graph',
};

export const ProgressBar = ({
  label,
  share,
  children,
}: {
  label: string;
  share: number;
  children: string;
}): ReactNode => (
  <div style={{ minWidth: 160 }}>
    <Progress aria-label={label} value={100 * share} />
    <Caption>{children}</Caption>
  </div>
);

export function JobProgress({ job, isNamed }: { job: Job; isNamed?: boolean }): ReactNode {
  const { progress, etaSeconds, stage, status } = job;
  const idle = status === 'running' ? 'starting' : 'waiting for a worker';
  return (
    <ProgressBar
      label={JOB_LABELS[stage]}
      share={progress?.total ? progress.done / progress.total : 0}
    >
      {(isNamed ? `${JOB_LABELS[stage]}: ` : '') + withEta(progress?.message ?? idle, etaSeconds)}
    </ProgressBar>
  );
}

export function ExperimentProgress({ experiment }: { experiment: Experiment }): ReactNode {
  const job = experiment.stages.find(({ status }) => status !== 'succeeded');
  return job && <JobProgress job={job} isNamed />;
}

export const SweepProgress = ({ sweep }: { sweep: Sweep }): ReactNode => (
  <div style={{ minWidth: 140 }}>
    <Progress.Root aria-hidden>
      {ENDED.map((status) => (
        <Progress.Section
          key={status}
          value={(100 * sweep.counts[status]) / sweep.maxTrials}
          color={`var(--${toneOf(status)})`}
        />
      ))}
    </Progress.Root>
    <Caption>
      {withEta(`${endedTrials(sweep)} of ${sweep.maxTrials} trials`, sweep.etaSeconds)}
    </Caption>
  </div>
);
