// Controls that change something. Each names the scope that it needs.
import type { Client } from '@forewarn/client';
import type { Scope } from '@forewarn/contracts';
import { Button, Group, Modal, Stack, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useChange, useMay } from '../session/queries.ts';
import { Problem } from './states.tsx';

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
        closeOnClickOutside={false}
        closeButtonProps={{ 'aria-label': 'Close' }}
        styles={{ title: { fontWeight: 600, overflowWrap: 'anywhere' } }}
      >
        {children(close)}
      </Modal>
    </>
  );
}

interface ChangeFormProps<T> {
  submit: string;
  change(client: Client, fields: Record<string, string>): Promise<T>;
  onDone(result: T): void;
  onCancel?(): void;
  children: ReactNode;
}

/** Hands `change` the named fields that are filled in, and shows why if it is refused. */
export function ChangeForm<T>(props: ChangeFormProps<T>): ReactNode {
  const { submit, change, onDone, onCancel, children } = props;
  const { mutate, error, isPending } = useChange(change, onDone);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const fields = [...new FormData(event.currentTarget)];
        const texts = fields.map(([name, value]) => [name, String(value).trim()]);
        if (!isPending) mutate(Object.fromEntries(texts.filter(([, text]) => text)));
      }}
    >
      <Stack>
        {children}
        <Problem error={error} />
        <Group justify="flex-end" gap="xs">
          {onCancel && (
            <Button variant="default" onClick={onCancel}>
              Close
            </Button>
          )}
          <Button type="submit" loading={isPending}>
            {submit}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
