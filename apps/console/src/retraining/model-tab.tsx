import type { Monitor } from '@forewarn/contracts';
import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useMonitor } from '../live/monitor-page.tsx';
import { ModelInUse } from '../live/status-tiles.tsx';
import { useApi } from '../session/queries.ts';
import { ChangeForm, DialogButton } from '../widgets/actions.tsx';
import { Panel } from '../widgets/page.tsx';
import { Loaded } from '../widgets/states.tsx';
import { CandidatesPanel } from './candidates-panel.tsx';
import { ShadowPanel } from './shadow-panel.tsx';

function ChooseModel({ monitor }: { monitor: Monitor }): ReactNode {
  const models = useApi('listModels', []);
  return (
    <DialogButton
      label="Choose a model"
      title={`The model of ${monitor.name}`}
      scope="admin"
      button={{ size: 'xs' }}
    >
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

export function ModelTab(): ReactNode {
  const monitor = useMonitor();
  const { model, productionVersion } = monitor;
  const link = model && <Link to={`/models/${model}`}>{model}</Link>;
  return (
    <>
      <Panel title="In use" actions={<ChooseModel monitor={monitor} />}>
        <p style={{ margin: 0 }}>
          {productionVersion ? (
            <>
              <ModelInUse {...monitor} /> scores. Promote another version of {link}, or roll back,
              and the monitor follows within seconds.
            </>
          ) : link ? (
            <>The starter scores until a version of {link} is promoted.</>
          ) : (
            'The starter scores. It ships with Forewarn, and needs no training.'
          )}
        </p>
      </Panel>
      <CandidatesPanel monitor={monitor} />
      {model && <ShadowPanel monitor={monitor} model={model} />}
    </>
  );
}
