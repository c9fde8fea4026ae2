import { DEFAULT_MONITOR, valueInWords, type Monitor } from '@forewarn/contracts';
import { Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { formatDuration } from '../format.ts';
import { RetireButton } from '../live/health-notices.tsx';
import { useMonitor } from '../live/monitor-page.tsx';
import { OtlpPanel } from '../setup/otlp-panel.tsx';
import { SourceFields, sourceIn } from '../setup/source-fields.tsx';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { Columns } from '../widgets/columns.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { Empty } from '../widgets/states.tsx';
import { Facts, Status } from '../widgets/values.tsx';
import { AlarmFields, alarmSettingsIn } from './alarm-fields.tsx';
import { MaintenancePanel } from './maintenance-panel.tsx';
import { TargetsPanel } from './targets-panel.tsx';

const SMALL = { size: 'xs' } as const;
const MODELS_OWN = <span className="muted">as the model has it</span>;

function AlarmsPanel({ monitor }: { monitor: Monitor }): ReactNode {
  const { name, entryServices, inUse, sloLatency, sloErrorRatio, warningsPerDay, criticalsPerDay } =
    monitor;
  const inferred = inUse?.entryServices.join(', ');
  return (
    <Panel
      title="When it alarms"
      actions={
        <DialogButton
          label="Edit SLO and budgets"
          title={`When ${name} alarms`}
          scope="admin"
          button={SMALL}
        >
          {(close) => (
            <ChangeForm
              submit="Save"
              change={(client, fields) => client.changeMonitor(name, alarmSettingsIn(fields))}
              onDone={close}
              onCancel={close}
            >
              <AlarmFields given={monitor} inferred={inUse?.entryServices} />
            </ChangeForm>
          )}
        </DialogButton>
      }
    >
      <Facts
        items={{
          'Entry services':
            entryServices.join(', ') || (inferred ? `${inferred} (inferred)` : 'not known yet'),
          'Latency SLO': sloLatency ? valueInWords('latency-90', sloLatency) : MODELS_OWN,
          'Error SLO': sloErrorRatio ? valueInWords('error-ratio', sloErrorRatio) : MODELS_OWN,
          'False warnings a day': warningsPerDay ?? MODELS_OWN,
          'False criticals a day': criticalsPerDay ?? MODELS_OWN,
        }}
      />
    </Panel>
  );
}

function RetiredPanel({ monitor: { name, health, retired } }: { monitor: Monitor }): ReactNode {
  const rows = [
    ...health.flatMap(({ service }) => (service ? { service, status: 'missing' } : [])),
    ...retired.map((service) => ({ service, status: 'retired' })),
  ];
  return (
    <Panel
      title="Missing and retired services"
      about="A retired service raises no alert, and is watched again if it reports again."
    >
      <DataTable
        name="services"
        rows={rows}
        rowKey={({ service }) => service}
        pageRows={5}
        empty={<Empty title="No service is missing or retired" />}
        columns={[
          { title: 'Service', kind: 'prose', cell: ({ service }) => service },
          { title: 'Status', cell: ({ status }) => <Status of={status} /> },
          {
            title: 'Change',
            kind: 'controls',
            cell: ({ service, status }) =>
              status === 'missing' && <RetireButton monitor={name} service={service} />,
          },
        ]}
      />
    </Panel>
  );
}

function PrometheusPanel({
  monitor: { name, source, inUse, stepSeconds },
}: {
  monitor: Monitor;
}): ReactNode {
  if (source.kind !== 'prometheus') return null;
  return (
    <Panel
      title="Prometheus"
      actions={
        <DialogButton
          label="Change the connection"
          title={`The Prometheus of ${name}`}
          scope="admin"
          button={SMALL}
        >
          {(close) => (
            <ChangeForm
              submit="Save"
              change={(client, fields) =>
                client.changeMonitor(name, {
                  stepSeconds,
                  source: { ...source, ...sourceIn(fields) },
                })
              }
              onDone={close}
              onCancel={close}
            >
              <Text size="sm">
                Credentials, headers and certificates are never shown, so give them again.
              </Text>
              <SourceFields given={source} />
            </ChangeForm>
          )}
        </DialogButton>
      }
    >
      <Facts
        items={{
          Address: source.url,
          Namespaces: source.namespaces.join(', ') || 'all',
          Step: formatDuration(inUse?.stepSeconds ?? stepSeconds),
        }}
      />
    </Panel>
  );
}

function DeletePanel({ monitor: { name } }: { monitor: Monitor }): ReactNode {
  const navigate = useNavigate();
  return (
    <Panel
      title="Delete this monitor"
      actions={
        <DialogButton
          label="Delete the monitor"
          title={`Delete ${name}`}
          scope="admin"
          button={SMALL}
        >
          {(close) => (
            <ChangeForm
              submit={`Delete ${name}`}
              change={(client) => client.deleteMonitor(name)}
              onDone={() => navigate('/')}
              onCancel={close}
            >
              <TextInput
                label={`This cannot be undone. Type ${name} to go on`}
                required
                pattern={name.replaceAll('.', '\\.')}
                autoComplete="off"
                data-autofocus
              />
            </ChangeForm>
          )}
        </DialogButton>
      }
    >
      Its alerts resolve, and its recording, incidents and verdicts are lost. Its datasets and
      models stay.
      {name === DEFAULT_MONITOR && ' This monitor then starts afresh.'}
    </Panel>
  );
}

export function MonitorSettingsTab(): ReactNode {
  const monitor = useMonitor();
  return (
    <>
      <Columns>
        <AlarmsPanel monitor={monitor} />
        <RetiredPanel monitor={monitor} />
      </Columns>
      <TargetsPanel monitor={monitor} />
      <MaintenancePanel monitor={monitor.name} />
      {monitor.source.kind === 'otlp' ? (
        <OtlpPanel monitor={monitor} />
      ) : (
        <PrometheusPanel monitor={monitor} />
      )}
      <DeletePanel monitor={monitor} />
    </>
  );
}
