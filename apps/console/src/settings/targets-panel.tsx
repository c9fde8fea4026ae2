import type { AlertTarget, Monitor } from '@forewarn/contracts';
import { Checkbox, Group, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { formatCount } from '../format.ts';
import { useApi, useChange, useMay } from '../session/queries.ts';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { ConfirmButton } from '../widgets/confirm-button.tsx';
import { DataTable, type Column } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { asSentence, Empty, Loaded, Notice, Problem } from '../widgets/states.tsx';
import { Ago, Status } from '../widgets/values.tsx';
import { KIND_NAMES, setNotifies, TargetForm } from './target-form.tsx';

const describeWaiting = (pending: number): string =>
  pending > 0 ? ` It has ${formatCount(pending, 'notification')} waiting.` : '';

/** Why its alerts do not arrive, and how many. */
export const describeFailure = ({ error, pending }: AlertTarget): string =>
  `${asSentence(error!)}.${describeWaiting(pending)}`;

export const describeSuspension = ({ pending }: AlertTarget): string =>
  `It was restored from a backup, and is sent nothing until it is resumed.${describeWaiting(pending)}`;

export const ResumeButton = ({ name }: { name: string }): ReactNode => (
  <ConfirmButton
    label="Resume"
    subject={name}
    submit="Resume alerts"
    scope="admin"
    change={(client) => client.resumeAlertTarget(name)}
  >
    It is sent what is waiting and all later alerts, which may page whoever is on call. Do this only
    if this server replaces the one that was backed up.
  </ConfirmButton>
);

function TestForm({ target, close }: { target: AlertTarget; close(): void }): ReactNode {
  const [isSent, setSent] = useState(false);
  return (
    <ChangeForm
      submit="Send a test alert"
      change={(client) => {
        setSent(false);
        return client.testAlertTarget(target.name);
      }}
      onDone={() => setSent(true)}
      onCancel={close}
    >
      <Text size="sm">
        It is sent as a real {target.severity} is, so it may page whoever is on call. It resolves by
        itself within a minute.
      </Text>
      {isSent && (
        <Notice tone="ok">{KIND_NAMES[target.kind]} accepted it. Check that it reached you.</Notice>
      )}
    </ChangeForm>
  );
}

function TargetButtons({
  target,
  mayDelete,
}: {
  target: AlertTarget;
  mayDelete: boolean;
}): ReactNode {
  const { name } = target;
  const small = { scope: 'admin', button: { size: 'compact-xs' } } as const;
  return (
    <Group gap={6} justify="flex-end" wrap="nowrap">
      {target.suspended ? (
        <ResumeButton name={name} />
      ) : (
        <DialogButton label="Test" title={`Test ${name}`} {...small}>
          {(close) => <TestForm target={target} close={close} />}
        </DialogButton>
      )}
      <DialogButton label="Edit" title={`Edit ${name}`} {...small}>
        {(close) => <TargetForm given={target} close={close} />}
      </DialogButton>
      {mayDelete && (
        <ConfirmButton
          label="Delete"
          subject={name}
          submit="Delete the target"
          scope="admin"
          change={(client) => client.deleteAlertTarget(name)}
        >
          What is waiting for it is lost. A target that a monitor notifies cannot be deleted.
        </ConfirmButton>
      )}
    </Group>
  );
}

function Notifies({ monitor, target }: { monitor: Monitor; target: string }): ReactNode {
  const { mutate, error, isPending } = useChange((client, notifies: boolean) =>
    setNotifies(client, monitor.name, target, notifies),
  );
  return (
    <>
      <Checkbox
        aria-label={`Notify ${target}`}
        checked={monitor.targets.includes(target)}
        disabled={!useMay('admin')}
        onChange={(event) => isPending || mutate(event.currentTarget.checked)}
      />
      <Problem error={error} />
    </>
  );
}

const Delivery = ({ target }: { target: AlertTarget }): ReactNode => (
  <>
    {target.suspended ? (
      describeSuspension(target)
    ) : target.error ? (
      <>
        <Status of="failed" /> {describeFailure(target)}
      </>
    ) : target.deliveredAt ? (
      <Ago time={target.deliveredAt} />
    ) : (
      'none yet'
    )}
    {target.dropped > 0 && (
      <div className="muted">{formatCount(target.dropped, 'notification')} dropped in all</div>
    )}
  </>
);

/** Every target. For a monitor, with the choice of those that it notifies. */
export function TargetsPanel({ monitor }: { monitor?: Monitor }): ReactNode {
  const targets = useApi('listAlertTargets', []);
  const monitors = useApi('listMonitors', [], { enabled: !monitor }).data ?? [];
  const users: Column<AlertTarget> = monitor
    ? { title: 'Notified', cell: ({ name }) => <Notifies monitor={monitor} target={name} /> }
    : {
        title: 'Monitors',
        cell: (target) =>
          monitors
            .flatMap(({ name, targets: own }) => (own.includes(target.name) ? name : []))
            .join(', ') || 'none',
      };
  return (
    <Panel
      title="Alert targets"
      about={
        monitor
          ? monitor.targets.length === 0 &&
            'This monitor notifies nobody, so its alerts show only in the console.'
          : "Each monitor's settings say which of them it notifies."
      }
      actions={
        <DialogButton
          label="Add a target"
          title="Add an alert target"
          scope="admin"
          button={{ size: 'xs' }}
        >
          {(close) => <TargetForm monitor={monitor?.name} close={close} />}
        </DialogButton>
      }
    >
      <Loaded query={targets} height={60}>
        {(rows) => (
          <DataTable
            name="targets"
            rows={rows}
            rowKey={({ name }) => name}
            empty={
              <Empty title="No alert targets">
                Add Alertmanager, Slack, PagerDuty or a webhook.
              </Empty>
            }
            columns={[
              {
                title: 'Target',
                kind: 'prose',
                cell: ({ name, kind, origin }) => (
                  <>
                    {name}
                    <div className="muted">
                      {KIND_NAMES[kind]} at {origin}
                    </div>
                  </>
                ),
              },
              users,
              {
                title: 'Is sent',
                cell: ({ severity }) => (severity === 'critical' ? 'criticals' : 'all alerts'),
              },
              {
                title: 'Last delivery',
                kind: 'prose',
                cell: (target) => <Delivery target={target} />,
              },
              {
                title: 'Change',
                kind: 'controls',
                cell: (target) => <TargetButtons target={target} mayDelete={!monitor} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}
