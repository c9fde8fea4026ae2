import type { Monitor } from '@forewarn/contracts';
import { SimpleGrid, Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';

const NUMBERS = [
  ['sloLatency', 'Latency SLO', 'In seconds, at the entry services.'],
  ['sloErrorRatio', 'Error SLO', 'The share of requests that may fail, such as 0.05.'],
  ['warningsPerDay', 'False warnings a day', 'A lower budget raises the threshold.'],
  ['criticalsPerDay', 'False criticals a day', 'Likewise, for pages.'],
] as const;

const namesIn = (text: string = ''): string[] => text.split(',').filter((name) => name.trim());

export const EditAlarms = ({ monitor }: { monitor: Monitor }): ReactNode => (
  <DialogButton label="SLO and budgets" title={`When ${monitor.name} alarms`} scope="admin">
    {(close) => (
      <ChangeForm
        submit="Save"
        change={(client, fields) =>
          client.changeMonitor(monitor.name, {
            entryServices: namesIn(fields.entryServices),
            ...Object.fromEntries(
              NUMBERS.map(([name]) => [name, fields[name] ? Number(fields[name]) : null]),
            ),
          })
        }
        onDone={close}
        onCancel={close}
      >
        <TextInput
          name="entryServices"
          label="Entry services"
          description="Those that users call, with commas between. Inferred if empty."
          placeholder={monitor.inUse?.entryServices.join(', ')}
          defaultValue={monitor.entryServices.join(', ')}
          data-autofocus
        />
        <SimpleGrid cols={2}>
          {NUMBERS.map(([name, label, description]) => (
            <TextInput
              key={name}
              {...{ name, label, description }}
              type="number"
              step="any"
              placeholder="As the model has it"
              defaultValue={monitor[name] ?? ''}
            />
          ))}
        </SimpleGrid>
      </ChangeForm>
    )}
  </DialogButton>
);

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
