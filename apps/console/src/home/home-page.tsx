import { isAlarm, STARTER, type Alert, type Monitor } from '@forewarn/contracts';
import { Button } from '@mantine/core';
import { sort } from 'd3-array';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatShare, NONE } from '../format.ts';
import { IncidentTable } from '../live/incident-table.tsx';
import { currentScore, urgencyOf } from '../live/monitor-state.ts';
import { ModelTable } from '../models/model-table.tsx';
import { useApi } from '../session/queries.ts';
import { Columns } from '../widgets/columns.tsx';
import { DataTable } from '../widgets/data-table.tsx';
import { VersionLink } from '../widgets/links.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Empty, Loaded, Notice } from '../widgets/states.tsx';
import { Ago, Status } from '../widgets/values.tsx';
import { NextStep } from './next-step.tsx';
import { Running } from './running.tsx';

/** A `critical` stands for the warning of the same incident too. */
const worthShowing = (alerts: Alert[]): Alert[] =>
  sort(
    alerts.filter(
      ({ kind, monitor }) =>
        kind !== 'warning' ||
        !alerts.some((other) => other.kind === 'critical' && other.monitor === monitor),
    ),
    ({ severity }) => severity,
  );

const FiringAlert = ({ alert }: { alert: Alert }): ReactNode => (
  <Notice
    tone={alert.severity}
    title={alert.summary}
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
            <span className="muted">{monitor.state === 'unknown' ? monitor.reason : NONE}</span>
          ),
      },
      {
        title: 'Model',
        cell: ({ model, productionVersion }) =>
          model && productionVersion ? (
            <VersionLink model={model} version={productionVersion} />
          ) : (
            STARTER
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
      <NextStep />
      <Panel title="Monitors" about={alerts.data?.length === 0 && 'No alert is firing.'}>
        <Loaded query={monitors}>{(rows) => <MonitorTable monitors={rows} />}</Loaded>
      </Panel>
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
      {unreviewed.length > 0 && (
        <Panel
          title="Waiting for a verdict"
          actions={<Link to="/incidents?verdict=unreviewed">All of them</Link>}
        >
          <IncidentTable incidents={unreviewed} withMonitor />
        </Panel>
      )}
    </Page>
  );
}
