import './task-notices.css';
import { CloseButton, Stack } from '@mantine/core';
import { useEffect, type ReactNode } from 'react';
import type { Tone } from '../shell/theme.ts';
import { describeProblem, Notice } from '../widgets/states.tsx';
import { keepTasksAcrossReloads } from './reloads.ts';
import { TaskProgress } from './task-progress.tsx';
import { useTasks, type Task, type TaskState } from './task.ts';

const TONES: Record<TaskState['status'], Tone> = {
  running: 'accent',
  succeeded: 'ok',
  failed: 'critical',
  cancelled: 'muted',
};

function TaskNotice({ task }: { task: Task }): ReactNode {
  const { status, error, outcome } = task.state;
  const { title, problem = describeProblem } = task.plan;
  const text = {
    running: 'It goes on while this tab is open.',
    succeeded: outcome ?? 'Done.',
    failed: error && problem(error),
    cancelled: 'Cancelled.',
  }[status];
  const dismiss = <CloseButton aria-label={`Dismiss: ${title}`} onClick={() => task.dismiss()} />;
  return (
    <Notice tone={TONES[status]} title={title} action={status !== 'running' && dismiss}>
      <Stack gap={6}>
        <div>{text}</div>
        <TaskProgress task={task} />
      </Stack>
    </Notice>
  );
}

/** The tasks that no form shows. Each stays until it is dismissed. */
export function TaskNotices(): ReactNode {
  useEffect(keepTasksAcrossReloads, []);
  const detached = useTasks().filter(({ state }) => state.isDetached);
  return (
    <aside className="task-notices" aria-label="Background tasks">
      {detached.map((task) => (
        <TaskNotice key={task.id} task={task} />
      ))}
    </aside>
  );
}
