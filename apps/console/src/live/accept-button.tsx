import type { Monitor } from '@forewarn/contracts';
import { Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { namesIn } from '../widgets/fields.ts';

export const AcceptButton = ({ monitor }: { monitor: Monitor }): ReactNode => (
  <DialogButton label="Accept as normal" title="Accept the present as normal" scope="submit">
    {(close) => (
      <ChangeForm
        submit="Accept"
        change={(client, { services }) => client.acceptAsNormal(monitor.name, namesIn(services))}
        onDone={close}
        onCancel={close}
      >
        <Text size="sm">
          What these services are doing now becomes their usual, and their alarms end. Use it after
          a change that is meant to last, and never for a fault.
        </Text>
        <TextInput name="services" label="Services" placeholder="All" data-autofocus />
      </ChangeForm>
    )}
  </DialogButton>
);
