import type { Client } from '@forewarn/client';
import { InputError, TARGET_KINDS, type AlertTarget } from '@forewarn/contracts';
import { NativeSelect, PasswordInput, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { ChangeForm } from '../widgets/actions.tsx';
import { NameInput } from './name-input.tsx';

type Kind = AlertTarget['kind'];

export const KIND_NAMES: Record<Kind, string> = {
  alertmanager: 'Alertmanager',
  webhook: 'Webhook',
  slack: 'Slack',
  pagerduty: 'PagerDuty',
};

const URL_EXAMPLES: Record<Kind, string> = {
  alertmanager: 'http://alertmanager:9093',
  webhook: 'https://example.com/hook',
  slack: 'https://hooks.slack.com/services/…',
  pagerduty: "PagerDuty's own, if empty",
};

/** Reads the monitor's targets anew, so that someone else's change of them stays. */
export async function setNotifies(
  client: Client,
  monitor: string,
  target: string,
  notifies: boolean,
): Promise<void> {
  const others = (await client.getMonitor(monitor)).targets.filter((name) => name !== target);
  await client.changeMonitor(monitor, { targets: notifies ? [...others, target] : others });
}

interface TargetFormProps {
  /** The one that it replaces. */
  given?: AlertTarget;
  /** It then notifies the target. */
  monitor?: string;
  close(): void;
}

export function TargetForm({ given, monitor, close }: TargetFormProps): ReactNode {
  const [kind, setKind] = useState<Kind>(given?.kind ?? 'alertmanager');

  async function save(client: Client, fields: Record<string, string>): Promise<void> {
    const { name = given!.name, url, token, secret } = fields;
    if (!given && (await client.listAlertTargets()).some((target) => target.name === name))
      throw new InputError(`there is a target "${name}" already. Choose another name.`);
    const severity = fields.severity as AlertTarget['severity'];
    await client.setAlertTarget(name, { kind, url, token, secret, severity });
    if (monitor) await setNotifies(client, monitor, name, true);
  }

  return (
    <ChangeForm submit="Save the target" change={save} onDone={close} onCancel={close}>
      {given && <Text size="sm">Its URL and secrets are never shown, so give them again.</Text>}
      <div className="field-grid">
        {!given && <NameInput />}
        <NativeSelect
          label="Kind"
          description="What receives the alerts."
          data={TARGET_KINDS.map((value) => ({ value, label: KIND_NAMES[value] }))}
          value={kind}
          onChange={(event) => setKind(event.currentTarget.value as Kind)}
        />
      </div>
      <TextInput
        name="url"
        type="url"
        label="URL"
        placeholder={URL_EXAMPLES[kind]}
        required={kind !== 'pagerduty'}
        autoComplete="off"
      />
      <div key={kind} className="field-grid">
        <NativeSelect
          name="severity"
          label="It is sent"
          defaultValue={given?.severity ?? (kind === 'pagerduty' ? 'critical' : 'warning')}
          data={[
            { value: 'warning', label: 'Warnings and criticals' },
            { value: 'critical', label: 'Criticals only' },
          ]}
        />
        {kind !== 'slack' && (
          <PasswordInput
            name="token"
            label={kind === 'pagerduty' ? 'Routing key' : 'Bearer token'}
            required={kind === 'pagerduty'}
            autoComplete="new-password"
          />
        )}
        {kind === 'webhook' && (
          <PasswordInput
            name="secret"
            label="Signing secret"
            placeholder="At least 16 characters"
            required
            minLength={16}
            autoComplete="new-password"
          />
        )}
      </div>
    </ChangeForm>
  );
}
