import type { Monitor } from '@forewarn/contracts';
import { Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { asSentence, Notice } from '../widgets/states.tsx';

const RetireButton = ({ monitor, service }: { monitor: string; service: string }): ReactNode => (
  <DialogButton
    label="Retire"
    title={`Retire ${service}`}
    scope="submit"
    button={{ size: 'compact-xs' }}
  >
    {(close) => (
      <ChangeForm
        submit="Retire service"
        change={(client) => client.retireService(monitor, service)}
        onDone={close}
        onCancel={close}
      >
        <Text size="sm">
          It was removed on purpose. Its alert resolves, and it is watched again if it reports
          again.
        </Text>
      </ChangeForm>
    )}
  </DialogButton>
);

export const HealthNotices = ({ monitor }: { monitor: Monitor }): ReactNode =>
  monitor.health.map(({ kind, message, service }) => (
    <Notice key={`${kind}/${service}`} tone="warning">
      <Group justify="space-between" wrap="nowrap">
        <span>{asSentence(message)}</span>
        {service && <RetireButton monitor={monitor.name} service={service} />}
      </Group>
    </Notice>
  ));
