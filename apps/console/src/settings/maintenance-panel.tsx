import type { Maintenance } from '@forewarn/contracts';
import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatTime } from '../format.ts';
import { useApi } from '../session/queries.ts';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { useClock } from '../widgets/clock.ts';
import { ConfirmButton } from '../widgets/confirm-button.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { namesIn, timeIn } from '../widgets/fields.ts';
import { Panel } from '../widgets/page.tsx';
import { Empty, Loaded } from '../widgets/states.tsx';
import { Status } from '../widgets/values.tsx';

const MAX_MINUTES = 30 * 24 * 60;

const usePhase = ({ from, to }: Maintenance): string =>
  useClock((nowMs) =>
    Date.parse(to) <= nowMs ? 'over' : Date.parse(from) > nowMs ? 'planned' : 'running',
  );

const Phase = ({ window }: { window: Maintenance }): ReactNode => <Status of={usePhase(window)} />;

const EndButton = ({ monitor, window }: { monitor: string; window: Maintenance }): ReactNode =>
  usePhase(window) !== 'over' && (
    <ConfirmButton
      label="End"
      subject="the maintenance window"
      submit="End the window"
      scope="submit"
      change={(client) => client.endMaintenance(monitor, window.id)}
    >
      Alerts that it has muted, and that are still firing, are sent at once.
    </ConfirmButton>
  );

const AddButton = ({ monitor }: { monitor: string }): ReactNode => (
  <DialogButton
    label="Add a window"
    title={`Maintenance of ${monitor}`}
    scope="submit"
    button={{ size: 'xs' }}
  >
    {(close) => (
      <ChangeForm
        submit="Mute alerts"
        change={(client, { from, minutes, services, note }) =>
          client.addMaintenance(monitor, {
            from: timeIn(from),
            seconds: 60 * Number(minutes),
            services: namesIn(services),
            note,
          })
        }
        onDone={close}
        onCancel={close}
      >
        <div className="field-grid">
          <TextInput
            name="minutes"
            type="number"
            label="Minutes"
            description="Up to 30 days"
            required
            min={1}
            max={MAX_MINUTES}
            defaultValue={60}
            data-autofocus
          />
          <TextInput
            name="from"
            type="datetime-local"
            label="From (UTC)"
            description="Now if empty"
          />
          <TextInput name="services" label="Services" placeholder="All" />
          <TextInput name="note" label="Note" maxLength={500} />
        </div>
      </ChangeForm>
    )}
  </DialogButton>
);

export const MaintenancePanel = ({ monitor }: { monitor: string }): ReactNode => (
  <Panel
    title="Maintenance windows"
    about="An alert that begins in one notifies nobody, unless it outlasts the window."
    actions={<AddButton monitor={monitor} />}
  >
    <Loaded query={useApi('listMaintenance', [monitor])} height={60}>
      {(rows) => (
        <DataTable
          name="windows"
          rows={rows}
          rowKey={({ id }) => id}
          pageRows={5}
          empty={<Empty title="No maintenance windows" />}
          columns={[
            { title: 'Status', cell: (window) => <Phase window={window} /> },
            { title: 'From (UTC)', cell: ({ from }) => formatTime(from).slice(0, 16) },
            { title: 'To (UTC)', cell: ({ to }) => formatTime(to).slice(0, 16) },
            {
              title: 'Services',
              kind: 'prose',
              cell: ({ services }) => services.join(', ') || 'all',
            },
            { title: 'Note', kind: 'prose', cell: ({ note }) => note },
            { title: 'By', cell: ({ createdBy }) => createdBy },
            {
              title: 'Change',
              kind: 'controls',
              cell: (window) => <EndButton monitor={monitor} window={window} />,
            },
          ]}
        />
      )}
    </Loaded>
  </Panel>
);
