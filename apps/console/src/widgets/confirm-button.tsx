import type { Client } from '@forewarn/client';
import type { Scope } from '@forewarn/contracts';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ChangeForm, DialogButton } from './actions.tsx';

interface ConfirmButtonProps {
  label: string;
  /** What it is done to. With the label, it is the dialog's title. */
  subject: string;
  submit: string;
  scope: Scope;
  change(client: Client): Promise<unknown>;
  /** What will follow. */
  children: ReactNode;
}

/** A small button for a change that needs no input, and is asked about first. */
export const ConfirmButton = ({
  label,
  subject,
  submit,
  scope,
  change,
  children,
}: ConfirmButtonProps): ReactNode => (
  <DialogButton
    label={label}
    title={`${label} ${subject}`}
    scope={scope}
    button={{ size: 'compact-xs' }}
  >
    {(close) => (
      <ChangeForm submit={submit} change={change} onDone={close} onCancel={close}>
        <Text size="sm">{children}</Text>
      </ChangeForm>
    )}
  </DialogButton>
);
