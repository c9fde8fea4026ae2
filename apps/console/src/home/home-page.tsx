import { isAlarm, type Alert, type Monitor } from '@forewarn/contracts';
import { Button } from '@mantine/core';
import { sort } from 'd3-array';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatShare, NONE } from '../format.ts';
import { IncidentTable } from '../live/incident-table.tsx';
import { currentScore, isInUse, urgencyOf } from '../live/monitor-state.ts';
import { ModelInUse } from '../live/status-tiles.tsx';
import { ModelTable } from '../models/model-table.tsx';
import { useApi } from '../session/queries.ts';
import { describeFailure, describeSuspension, ResumeButton } from '../settings/targets-panel.tsx';
import { ScopedButton } from '../widgets/actions.tsx';
import { Columns } from '../widgets/columns.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { forConsole } from '../widgets/server-words.ts';
import { asSentence, Empty, Loaded, Notice } from '../widgets/states.tsx';
import { Ago, Status } from '../widgets/values.tsx';
import { NextStep } from './next-step.tsx';
import { Running } from './running.tsx';

/** A `critical` stands for the warning of the same incident too. */
const worthShowing = (alerts: Alert[]): Alert[] =>
  sort(
    alerts.filter(
      ({ kind, incident }) =>
        kind !== 'warning' ||
        !alerts.some((other) => other.kind === 'critical' && other.incident === incident),
    ),
    ({ severity }) => severity,
  );

const FiringAlert = ({ alert }: { alert: Alert }): ReactNode => (
  <Notice
    tone={alert.severity}
    title={forConsole(alert.summary)}
    action={
      <Button
        size="xs"
        variant="default"
        component={Link}
        to={alert.incident ? `/incidents/${alert.incident}` : `/live/${alert.monitor}`}
      >
        Look into it
      </Button>
    }
  >
    Raised <Ago time={alert.startedAt} />
    {alert.muted && '. It is muted for maintenance, so nobody was told.'}
  </Notice>
);

const UndeliveredAlerts = (): ReactNode =>
  useApi('listAlertTargets', []).data?.map(
    (target) =>
      (target.suspended || target.error) && (
        <Notice
          key={target.name}
          tone="critical"
          title={`Alerts are not reaching ${target.name}`}
          action={
            target.suspended ? (
              <ResumeButton name={target.name} />
            ) : (
              <Button size="xs" variant="default" component={Link} to="/settings">
                Check the target
              </Button>
            )
          }
        >
          {target.suspended ? describeSuspension(target) : describeFailure(target)}
        </Notice>
      ),
  );

const FirstStep = (): ReactNode => (
  <Notice
    tone="accent"
    title="Nothing is being watched yet"
    action={
      <ScopedButton scope="admin" to="/setup">
        Set up monitoring
      </ScopedButton>
    }
  >
    Give Forewarn the URL of your Prometheus, or send it OpenTelemetry. It needs no training.
  </Notice>
);

const MonitorTable = ({ monitors }: { monitors: Monitor[] }): ReactNode => (
  <DataTable
    name="monitors"
    rows={sort(monitors, urgencyOf)}
    rowKey={({ name }) => name}
    columns={[
      {
        title: 'Monitor',
        cell: ({ name }) => (
          <Link to={`/live/${name}`} style={{ whiteSpace: 'nowrap' }}>
            {name}
          </Link>
        ),
      },
      {
        title: 'State',
        cell: ({ state }) => <Status of={state} />,
      },
      { title: 'Risk', cell: (monitor) => formatShare(currentScore(monitor)?.risk) },
      {
        title: 'Suspect or reason',
        kind: 'prose',
        cell: (monitor) =>
          isAlarm(monitor.state) ? (
            currentScore(monitor)?.ranking[0]?.service
          ) : (
            <span className="muted">
              {monitor.state === 'unknown' ? asSentence(monitor.reason ?? '') : NONE}
            </span>
          ),
      },
      { title: 'Model', cell: (monitor) => <ModelInUse {...monitor} /> },
      {
        title: 'Alerts go to',
        cell: ({ name, targets }) => (
          <Link to={`/live/${name}/settings`}>{targets.join(', ') || 'nobody'}</Link>
        ),
      },
      {
        title: 'Telemetry',
        cell: ({ heardAt }) => (heardAt ? <Ago time={heardAt} /> : 'none yet'),
      },
    ]}
  />
);

export function HomePage(): ReactNode {
  const alerts = useApi('listAlerts', [{ status: 'firing' }]);
  const monitors = useApi('listMonitors', []);
  const models = useApi('listModels', []);
  const unreviewed = useApi('listIncidents', [{ verdict: 'unreviewed', limit: 5 }]).data ?? [];
  return (
    <Page title="Home">
      <Loaded query={alerts} height={0}>
        {(firing) =>
          worthShowing(firing).map((alert) => <FiringAlert key={alert.id} alert={alert} />)
        }
      </Loaded>
      <UndeliveredAlerts />
      {monitors.data && !monitors.data.some(isInUse) && <FirstStep />}
      <Panel
        title="Monitors"
        about={alerts.data?.length === 0 && 'No alert is firing.'}
        actions={
          <ScopedButton scope="admin" size="xs" variant="default" to="/setup">
            Add a monitor
          </ScopedButton>
        }
      >
        <Loaded query={monitors}>{(rows) => <MonitorTable monitors={rows} />}</Loaded>
      </Panel>
      {unreviewed.length > 0 && (
        <Panel
          title="Waiting for a verdict"
          actions={<Link to="/incidents?verdict=unreviewed">All of them</Link>}
        >
          <IncidentTable incidents={unreviewed} withMonitor />
        </Panel>
      )}
      <NextStep />
      <Columns>
        <Panel title="In production">
          <Loaded query={models}>
            {(all) => (
              <ModelTable
                models={all.filter(({ productionVersion }) => productionVersion)}
                empty={<Empty title="No model is in production" />}
              />
            )}
          </Loaded>
        </Panel>
        <Running />
      </Columns>
    </Page>
  );
}
