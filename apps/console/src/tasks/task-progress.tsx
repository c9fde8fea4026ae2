import { Button, Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatBytes } from '../format.ts';
import { JobProgress, ProgressBar } from '../runs/progress.tsx';
import type { Sent } from './task-fetch.ts';
import type { Task } from './task.ts';

const UploadProgress = ({ bytes, totalBytes }: Sent): ReactNode => (
  <ProgressBar label="Progress of the upload" share={totalBytes ? bytes / totalBytes : 1}>
    {bytes < totalBytes
      ? `${formatBytes(bytes)} of ${formatBytes(totalBytes)} sent`
      : 'Sent. The server is checking it'}
  </ProgressBar>
);

/** Nothing for a task that has ended, or is one quick call. */
export function TaskProgress({ task }: { task: Task }): ReactNode {
  const { status, job, sent } = task.state;
  if (status !== 'running' || !(job || sent)) return null;
  return (
    <Group wrap="nowrap" gap="sm">
      <div style={{ flex: 1 }}>
        {job ? <JobProgress job={job} isNamed /> : <UploadProgress {...sent!} />}
      </div>
      {task.plan.isCancellable && (
        <Button size="xs" variant="default" flex="none" onClick={() => task.cancel()}>
          Cancel
        </Button>
      )}
    </Group>
  );
}
