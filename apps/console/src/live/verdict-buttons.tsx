import type { Incident, IncidentLabelRequest } from '@forewarn/contracts';
import { Autocomplete, Group, Text, Textarea, TextInput, type ButtonProps } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { timeIn } from '../widgets/fields.ts';

const TIMES = [
  ['start', 'Fault started', 'Estimated if empty'],
  ['failure', 'Users were hit', 'Found in the telemetry if empty'],
  ['end', 'Recovered', 'When the alarm cleared if empty'],
] as const;

export const suspectOf = ({ service, alarm, verdict }: Incident): string | undefined =>
  service ?? (verdict === 'confirmed' ? undefined : alarm?.prediction.ranking[0]?.service);

/** A field that was left empty clears what it held. */
function toLabel(fields: Record<string, string>): IncidentLabelRequest {
  const { service = null, fault = null, note = null } = fields;
  const times = TIMES.map(([key]) => [key, timeIn(fields[key]) ?? null]);
  return { service, fault, note, ...Object.fromEntries(times) };
}

const Note = ({ incident }: { incident: Incident }): ReactNode => (
  <Textarea
    name="note"
    label="Note"
    maxLength={2000}
    defaultValue={incident.note ?? ''}
    data-autofocus
  />
);

/** The one that the form opened with, since the page keeps fetching the latest. */
const useSeenRevision = ({ revision }: Incident): number => useState(revision)[0];

function ConfirmForm({ incident, close }: { incident: Incident; close(): void }): ReactNode {
  const revision = useSeenRevision(incident);
  return (
    <ChangeForm
      submit="Confirm incident"
      change={(client, fields) =>
        client.confirmIncident(incident.id, { ...toLabel(fields), revision })
      }
      onDone={close}
      onCancel={close}
    >
      <Text size="sm">It was a real fault. The next training on this monitor learns from it.</Text>
      <div className="field-grid">
        <Autocomplete
          name="service"
          label="Service at fault"
          description="Leave it empty if you do not know"
          defaultValue={suspectOf(incident)}
          data={incident.alarm?.prediction.ranking.map(({ service }) => service)}
          openOnFocus={false}
          data-autofocus
        />
        <TextInput
          name="fault"
          label="Kind of fault"
          description="Such as memory-leak"
          defaultValue={incident.fault ?? ''}
        />
        {TIMES.map(([key, label, description]) => (
          <TextInput
            key={key}
            name={key}
            type="datetime-local"
            step={1}
            label={`${label} (UTC)`}
            description={description}
            defaultValue={incident[key]?.slice(0, 19)}
          />
        ))}
      </div>
      <Note incident={incident} />
    </ChangeForm>
  );
}

function DismissForm({ incident, close }: { incident: Incident; close(): void }): ReactNode {
  const revision = useSeenRevision(incident);
  return (
    <ChangeForm
      submit="Dismiss incident"
      change={(client, { note }) => client.dismissIncident(incident.id, note, revision)}
      onDone={close}
      onCancel={close}
    >
      <Text size="sm">It was a false alarm. Training then counts its time as healthy.</Text>
      <Note incident={incident} />
    </ChangeForm>
  );
}

export function VerdictButtons({
  incident,
  size,
}: {
  incident: Incident;
  size?: ButtonProps['size'];
}): ReactNode {
  const { verdict } = incident;
  return (
    <Group gap={6} justify="flex-end" wrap="nowrap">
      <DialogButton
        label={verdict === 'confirmed' ? 'Correct' : 'Confirm'}
        title="Confirm the incident"
        scope="submit"
        button={{ size, variant: verdict === 'unreviewed' && !size ? 'filled' : 'default' }}
      >
        {(close) => <ConfirmForm incident={incident} close={close} />}
      </DialogButton>
      {verdict !== 'dismissed' && (
        <DialogButton label="Dismiss" title="Dismiss the incident" scope="submit" button={{ size }}>
          {(close) => <DismissForm incident={incident} close={close} />}
        </DialogButton>
      )}
    </Group>
  );
}
