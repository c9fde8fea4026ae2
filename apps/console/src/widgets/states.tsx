// What a view shows while it loads, when it has nothing, and when it failed.
import { RefusedError, UnreachableError } from '@forewarn/client';
import { Button, Skeleton, Stack, Text } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Tone } from '../shell/theme.ts';
import { forConsole } from './server-words.ts';

interface NoticeProps {
  tone: Tone;
  title?: string;
  action?: ReactNode;
  children?: ReactNode;
}

export const Notice = ({ tone, title, action, children }: NoticeProps): ReactNode => (
  <div className="notice" data-tone={tone} role={tone === 'critical' ? 'alert' : 'status'}>
    <div>
      {title && <strong>{title}</strong>}
      {children}
    </div>
    {action}
  </div>
);

/** The API's messages start in lower case, to follow a command's name. A key keeps its case. */
export function asSentence(given: string): string {
  const message = forConsole(given);
  return /^[a-z]+ /.test(message) ? message[0]!.toUpperCase() + message.slice(1) : message;
}

export const describeProblem = (error: Error): ReactNode =>
  error instanceof UnreachableError
    ? 'The server does not answer. Check that it is running.'
    : asSentence(error.message)
        .split('\n')
        .map((line) => <div key={line}>{line}</div>);

export function Problem({ error, action }: { error: Error | null; action?: ReactNode }): ReactNode {
  if (!error) return null;
  return (
    <Notice tone="critical" action={action}>
      {describeProblem(error)}
    </Notice>
  );
}

interface EmptyProps {
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export const Empty = ({ title, action, children }: EmptyProps): ReactNode => (
  <Stack align="center" gap={6} py="lg" px="md" ta="center">
    <Text size="sm" fw={600}>
      {title}
    </Text>
    {children && (
      <Text size="sm" c="dimmed" maw={520}>
        {children}
      </Text>
    )}
    {action && <div style={{ marginTop: 8 }}>{action}</div>}
  </Stack>
);

interface LoadedProps<T> {
  query: Pick<UseQueryResult<T>, 'data' | 'error'> & { refetch(): unknown };
  height?: number;
  children(data: T): ReactNode;
}

/** While the server is out of reach the last reply stays, under the shell's warning that it is old. */
export function Loaded<T>({ query, height = 120, children }: LoadedProps<T>): ReactNode {
  const { data, error, refetch } = query;
  if (error && !(data !== undefined && error instanceof UnreachableError)) {
    const isFinal = error instanceof RefusedError && error.problem.status < 429;
    const again = (
      <Button size="xs" variant="default" onClick={() => refetch()}>
        Try again
      </Button>
    );
    return <Problem error={error} action={!isFinal && again} />;
  }
  if (data === undefined) return <Skeleton height={height} role="status" aria-label="Loading" />;
  return children(data);
}
