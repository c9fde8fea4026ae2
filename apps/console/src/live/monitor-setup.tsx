import { DEFAULT_MONITOR, type Monitor } from '@forewarn/contracts';
import { Code, NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../session/queries.ts';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { Panel } from '../widgets/page.tsx';
import { Loaded, Notice } from '../widgets/states.tsx';

export function ChooseModel({ monitor }: { monitor: Monitor }): ReactNode {
  const models = useApi('listModels', []);
  return (
    <DialogButton label="Choose a model" title={`The model of ${monitor.name}`} scope="admin">
      {(close) => (
        <Loaded query={models}>
          {(all) => (
            <ChangeForm
              submit="Save"
              change={(client, { model = null }) => client.changeMonitor(monitor.name, { model })}
              onDone={close}
              onCancel={close}
            >
              <NativeSelect
                name="model"
                label="Model"
                description="Its production version scores this monitor's telemetry."
                defaultValue={monitor.model ?? ''}
                data={[{ value: '', label: 'The starter' }, ...all.map(({ name }) => name)]}
                data-autofocus
              />
            </ChangeForm>
          )}
        </Loaded>
      )}
    </DialogButton>
  );
}

/** What is left to do before a monitor scores with the model that it was given. */
export function MonitorSetup({ monitor }: { monitor: Monitor }): ReactNode {
  const { name, source, heardAt, model, productionVersion } = monitor;
  const endpoint = location.origin + (name === DEFAULT_MONITOR ? '' : `/monitors/${name}`);
  return (
    <>
      {!heardAt && source.kind === 'otlp' && (
        <Panel
          title="Send it telemetry"
          about="Make a token, and give these to your services or collector."
        >
          <Code block tabIndex={0}>
            {[
              'forewarn token create collector --scope ingest',
              `export OTEL_EXPORTER_OTLP_ENDPOINT=${endpoint}`,
              'export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf',
              'export OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20THE_TOKEN"',
            ].join('\n')}
          </Code>
        </Panel>
      )}
      {model && productionVersion === null && (
        <Notice tone="accent">
          The starter scores until a version of <Link to={`/models/${model}`}>{model}</Link> is
          promoted.
        </Notice>
      )}
    </>
  );
}
