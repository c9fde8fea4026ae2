// Controls that change something. Each names the scope that it needs.
import type { Client } from '@forewarn/client';
import type { Scope } from '@forewarn/contracts';
import { Button, Group, Modal, Stack, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { createContext, use, useEffect, useRef, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useMay } from '../session/queries.ts';
import type { RequestKeys } from '../tasks/task-fetch.ts';
import { TaskProgress } from '../tasks/task-progress.tsx';
import { Task, useTasks, type TaskPlan } from '../tasks/task.ts';
import { Notice, Problem } from './states.tsx';

type ScopedProps = ButtonProps & {
  scope: Scope;
  to?: string;
  onClick?(): void;
  'aria-label'?: string;
};

export function ScopedButton({ scope, to, ...props }: ScopedProps): ReactNode {
  if (!useMay(scope))
    return <Button {...props} disabled title={`Your token lacks the scope "${scope}"`} />;
  return to ? <Button {...props} component={Link} to={to} /> : <Button {...props} />;
}

const DialogTitle = createContext<string | undefined>(undefined);

interface DialogButtonProps {
  label: string;
  title: string;
  scope: Scope;
  button?: ButtonProps;
  /** Mounted anew each time that the dialog opens. */
  children(close: () => void): ReactNode;
}

export function DialogButton({
  label,
  title,
  scope,
  button,
  children,
}: DialogButtonProps): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <ScopedButton scope={scope} variant="default" onClick={open} {...button}>
        {label}
      </ScopedButton>
      <Modal
        opened={opened}
        onClose={close}
        title={title}
        size={680}
        // Its form must be gone at once, so that a task that ends just then gets its notice.
        transitionProps={{ exitDuration: 0 }}
        closeOnClickOutside={false}
        closeButtonProps={{ 'aria-label': 'Close' }}
        styles={{ title: { fontWeight: 600, overflowWrap: 'anywhere' } }}
      >
        <DialogTitle value={title}>{children(close)}</DialogTitle>
      </Modal>
    </>
  );
}

/** The named fields that are filled in. */
type Fields = Record<string, string>;

function fieldsOf(form: HTMLFormElement): Fields {
  const texts = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  return Object.fromEntries(texts.filter(([, text]) => text));
}

interface FormProps<T> {
  submit: string;
  /** Called only if the form is still there. */
  onDone(result: T): void;
  onCancel?(): void;
  disabled?: boolean;
  /** Shown in place of the error's message. */
  problem?(error: Error): ReactNode;
  children: ReactNode;
}

/** Begins one task at a time, and shows its progress and why it was refused. A notice takes over if it closes. */
export function TaskForm<T>(
  props: FormProps<T> & { plan(fields: Fields): TaskPlan<T> },
): ReactNode {
  const { submit, plan, onDone, onCancel, disabled, problem, children } = props;
  const [keys] = useState<RequestKeys>(new Map());
  const latest = useRef<Task>(undefined);
  const task = useTasks().find((one) => one.keys === keys);
  const { status, error } = task?.state ?? {};
  useEffect(() => () => latest.current?.detach(), []);

  function begin(form: HTMLFormElement): void {
    if (latest.current?.state.status === 'running') return;
    latest.current?.detach();
    latest.current = new Task(plan(fieldsOf(form)), keys);
    void latest.current.run((result) => onDone(result as T));
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        // React passes the event of a dialog's form on to a form that the dialog was opened from.
        event.stopPropagation();
        begin(event.currentTarget);
      }}
    >
      <Stack>
        {children}
        {task && <TaskProgress task={task} />}
        {status === 'cancelled' && <Notice tone="muted">Cancelled.</Notice>}
        {error && (problem ? problem(error) : <Problem error={error} />)}
        <Group justify="flex-end" gap="xs">
          {onCancel && (
            <Button variant="default" onClick={onCancel}>
              Close
            </Button>
          )}
          <Button
            type="submit"
            loading={status === 'running'}
            disabled={disabled}
            // The second click of a double click may come after a quick reply.
            onClick={(event) => event.detail > 1 && event.preventDefault()}
          >
            {submit}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

interface ChangeFormProps<T> extends FormProps<T>, Pick<TaskPlan<T>, 'outcome'> {
  change(client: Client, fields: Fields, task: Task): Promise<T>;
}

/** A `TaskForm` whose task is called what its dialog is, or else its button. */
export function ChangeForm<T>({ change, outcome, ...props }: ChangeFormProps<T>): ReactNode {
  const title = use(DialogTitle) ?? props.submit;
  const plan = (fields: Fields): TaskPlan<T> => ({
    title,
    change: (client, task) => change(client, fields, task),
    outcome,
  });
  return <TaskForm {...props} plan={plan} />;
}
