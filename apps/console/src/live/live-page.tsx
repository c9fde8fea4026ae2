import { isAlarm, STARTER, type Monitor } from '@forewarn/contracts';
import { Button, NativeSelect, SegmentedControl } from '@mantine/core';
import { least } from 'd3-array';
import type { ReactNode } from 'react';
import { Link, Navigate, useNavigate } from 'react-router';
import { RiskChart } from '../charts/risk-chart.tsx';
import { formatCount, formatFigure, formatShare, formatTime, NONE } from '../format.ts';
import { pollWhile, useApi } from '../session/queries.ts';
import { VersionLink, withQuery } from '../widgets/links.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Empty, Loaded, Notice } from '../widgets/states.tsx';
import {
  usePathParam,
  useQueryChange,
  useQueryChoice,
  useQueryParam,
} from '../widgets/url-state.ts';
import { Ago, Stats, toneOf, type Stat } from '../widgets/values.tsx';
import { HealthNotices } from './health-notices.tsx';
import { IncidentTable } from './incident-table.tsx';
import { Moment } from './moment.tsx';
import { AcceptButton, EditAlarms } from './monitor-settings.tsx';
import { ChooseModel, MonitorSetup } from './monitor-setup.tsx';
import { currentScore, urgencyOf } from './monitor-state.ts';
import { useScores } from './scores.ts';
import { predictionAt } from './suspects.tsx';

const RANGE_SECONDS = { '30m': 1800, '3h': 10_800, '24h': 86_400, '7d': 604_800 };
const RANGES = Object.keys(RANGE_SECONDS) as (keyof typeof RANGE_SECONDS)[];

export const ToBusiestMonitor = (): ReactNode => (
  <Loaded query={useApi('listMonitors', [])}>
    {(monitors) => <Navigate replace to={`/live/${least(monitors, urgencyOf)!.name}`} />}
  </Loaded>
);

function statsOf(monitor: Monitor): Stat[] {
  const { state, reason, model, productionVersion, shadowVersion, heardAt, counts } = monitor;
  const score = currentScore(monitor);
  const suspect = isAlarm(state) ? score?.ranking[0] : undefined;
  return [
    {
      label: 'State',
      value: state,
      note:
        reason ??
        (score && (
          <>
            as of <Ago time={score.time} />
          </>
        )),
      tone: toneOf(state),
    },
    {
      label: 'Risk',
      value: formatShare(score?.risk),
      note: score?.risk === null ? 'this model gives none' : 'that users are hit soon',
    },
    {
      label: 'Look at',
      value: suspect?.service ?? NONE,
      note: suspect && `score ${formatFigure(suspect.score)}`,
    },
    {
      label: 'Model',
      value:
        model && productionVersion ? (
          <VersionLink model={model} version={productionVersion} />
        ) : (
          STARTER
        ),
      note: shadowVersion && `v${shadowVersion} runs in shadow`,
    },
    {
      label: 'Telemetry',
      value: <Ago time={heardAt} />,
      note: formatCount(counts.recorded, 'record'),
    },
  ];
}

function Watch({ monitor }: { monitor: Monitor }): ReactNode {
  const change = useQueryChange();
  const [range, setRange] = useQueryChoice('range', RANGES);
  const [at] = useQueryParam('at');
  const [until] = useQueryParam('until');
  const stretch = useScores(monitor.name, {
    seconds: RANGE_SECONDS[range],
    toMs: Date.parse(until ?? '') || undefined,
  });
  const picked = at ? predictionAt(stretch.data?.scores ?? [], at) : undefined;
  const { latest } = monitor;
  const toLatest = latest && (
    <Button
      size="xs"
      variant="default"
      onClick={() => change({ at: latest.time, until: latest.time })}
    >
      Go to the last one, at {formatTime(latest.time)}
    </Button>
  );
  return (
    <>
      <Panel
        title="Risk over time"
        about={
          at
            ? 'Paused at the moment that you picked.'
            : 'Click a moment to see its suspects and evidence.'
        }
        actions={
          <>
            {(at || until) && (
              <Button size="xs" onClick={() => change({ at: null, until: null })}>
                Back to live
              </Button>
            )}
            <SegmentedControl
              aria-label="Range"
              size="xs"
              data={RANGES}
              value={range}
              onChange={setRange}
            />
          </>
        }
      >
        <Loaded query={stretch} height={220}>
          {({ scores, fromMs, toMs }) =>
            scores.length === 0 ? (
              <Empty title="No scores in this range" action={toLatest} />
            ) : (
              <RiskChart
                predictions={scores}
                fromMs={fromMs}
                toMs={toMs}
                marks={[{ time: picked?.time, label: '', tone: 'accent' }]}
                onPick={(time) => change({ at: time, until: new Date(toMs).toISOString() })}
              />
            )
          }
        </Loaded>
      </Panel>
      <Moment
        prediction={at ? picked : currentScore(monitor)}
        scorer={
          picked ??
          latest ?? {
            model: monitor.productionVersion ? monitor.model! : STARTER,
            version: monitor.productionVersion ?? 1,
          }
        }
        monitor={monitor}
      />
    </>
  );
}

export function LivePage(): ReactNode {
  const name = usePathParam('name');
  const navigate = useNavigate();
  const query = useApi(
    'getMonitor',
    [name],
    pollWhile(({ heardAt }) => heardAt !== null),
  );
  const names = useApi('listMonitors', []).data?.map((monitor) => monitor.name) ?? [];
  const incidents = useApi('listIncidents', [{ monitor: name, limit: 5 }]);
  return (
    <Page
      title={`Live: ${name}`}
      about={query.data?.description}
      actions={
        <>
          {names.length > 1 && (
            <NativeSelect
              aria-label="Monitor"
              data={names}
              value={name}
              onChange={(event) => navigate(`/live/${event.currentTarget.value}`)}
            />
          )}
          {query.data && isAlarm(query.data.state) && <AcceptButton monitor={query.data} />}
          {query.data && <EditAlarms monitor={query.data} />}
          {query.data && <ChooseModel monitor={query.data} />}
        </>
      }
    >
      <Loaded query={query} height={400}>
        {(monitor) => (
          <>
            <HealthNotices monitor={monitor} />
            {monitor.maintenance.map(({ id, to, services, note }) => (
              <Notice key={id} tone="accent">
                New alerts for {services.join(', ') || 'all services'} are muted for maintenance
                until {formatTime(to)}
                {note ? `: ${note}` : '.'}
              </Notice>
            ))}
            <Stats items={statsOf(monitor)} />
            <MonitorSetup monitor={monitor} />
            {(monitor.heardAt || monitor.productionVersion) && (
              <Watch key={name} monitor={monitor} />
            )}
            <Panel
              title="Latest incidents"
              actions={<Link to={withQuery('/incidents', { monitor: name })}>All incidents</Link>}
            >
              <Loaded query={incidents}>{(rows) => <IncidentTable incidents={rows} />}</Loaded>
            </Panel>
          </>
        )}
      </Loaded>
    </Page>
  );
}
