import type { Client } from '@forewarn/client';
import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';

const WORDS = {
  Cancel: 'It stops within seconds. What has finished is kept, and Retry goes on from there.',
  Retry: 'Only what failed or was cancelled runs again.',
};

interface RunControlProps {
  verb: keyof typeof WORDS;
  noun: 'experiment' | 'sweep';
  change(client: Client): Promise<unknown>;
}

export const RunControl = ({ verb, noun, change }: RunControlProps): ReactNode => (
  <DialogButton label={verb} title={`${verb} the ${noun}`} scope="submit">
    {(close) => (
      <ChangeForm submit={`${verb} ${noun}`} change={change} onDone={close} onCancel={close}>
        <Text size="sm">{WORDS[verb]}</Text>
      </ChangeForm>
    )}
  </DialogButton>
);
