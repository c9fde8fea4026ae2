// From nothing to a monitor that can page someone.
import { DEFAULT_MONITOR, type Monitor } from '@forewarn/contracts';
import type { Client } from '@forewarn/client';
import { Button, SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { HealthNotices } from '../live/health-notices.tsx';
import { PresentTiles } from '../live/status-tiles.tsx';
import { useApi } from '../session/queries.ts';
import { NameInput } from '../settings/name-input.tsx';
import { TargetsPanel } from '../settings/targets-panel.tsx';
import { ChangeForm } from '../widgets/actions.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Loaded, Notice } from '../widgets/states.tsx';
import { usePathParam, useQueryChoice } from '../widgets/url-state.ts';
import { OtlpPanel } from './otlp-panel.tsx';
import { PrometheusSteps } from './prometheus-steps.tsx';

const SOURCES = { prometheus: 'Prometheus', otlp: 'OpenTelemetry' };

const otlpMonitor = (client: Client, { name }: Record<string, string>): Promise<Monitor> =>
  name === DEFAULT_MONITOR ? client.getMonitor(name) : client.createMonitor({ name: name! });

export function SetupPage(): ReactNode {
  const navigate = useNavigate();
  const [source, setSource] = useQueryChoice('source', Object.keys(SOURCES));
  const goOn = (monitor: string): void => void navigate(`/setup/${monitor}`);
  return (
    <Page
      title="Set up monitoring"
      about="Give Forewarn your telemetry. It needs no training and no past incidents."
      actions={
        <SegmentedControl
          aria-label="Source"
          data={Object.entries(SOURCES).map(([value, label]) => ({ value, label }))}
          value={source}
          onChange={setSource}
        />
      }
    >
      {source === 'prometheus' ? (
        <PrometheusSteps onMade={goOn} />
      ) : (
        <Panel
          title="Name the monitor"
          about={`Each watches one system. Every install has "${DEFAULT_MONITOR}", and another name makes a new one.`}
        >
          <ChangeForm submit="Continue" change={otlpMonitor} onDone={({ name }) => goOn(name)}>
            <div className="field-grid">
              <NameInput suggested={DEFAULT_MONITOR} />
            </div>
          </ChangeForm>
        </Panel>
      )}
    </Page>
  );
}

export function FinishSetupPage(): ReactNode {
  const name = usePathParam('name');
  return (
    <Page
      title={`Set up ${name}`}
      trail={[['Set up monitoring', '/setup']]}
      about="Add a target for its alerts, and send that a test."
      actions={
        <Button component={Link} to={`/live/${name}`}>
          Open it in Live
        </Button>
      }
    >
      <Loaded query={useApi('getMonitor', [name])} height={300}>
        {(monitor) => (
          <>
            {monitor.source.kind === 'otlp' && <OtlpPanel monitor={monitor} />}
            {monitor.source.kind === 'prometheus' && monitor.state === 'unknown' && (
              <Notice tone="accent">
                A new monitor first reads some history, which raises no alerts. Its state is unknown
                until it reaches the present.
              </Notice>
            )}
            <HealthNotices monitor={monitor} />
            <PresentTiles monitor={monitor} />
            <TargetsPanel monitor={monitor} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
