import type { Monitor } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { ConfirmButton } from '../widgets/confirm-button.tsx';
import { asSentence, Notice } from '../widgets/states.tsx';

export const RetireButton = ({
  monitor,
  service,
}: {
  monitor: string;
  service: string;
}): ReactNode => (
  <ConfirmButton
    label="Retire"
    subject={service}
    submit="Retire service"
    scope="submit"
    change={(client) => client.retireService(monitor, service)}
  >
    It was removed on purpose. Its alert resolves, and it is watched again if it reports again.
  </ConfirmButton>
);

export const HealthNotices = ({ monitor }: { monitor: Monitor }): ReactNode =>
  monitor.health.map(({ kind, message, service }) => (
    <Notice
      key={`${kind}/${service}`}
      tone="warning"
      action={service && <RetireButton monitor={monitor.name} service={service} />}
    >
      {asSentence(message)}
    </Notice>
  ));
