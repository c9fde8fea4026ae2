import { isAlarm, type Monitor } from '@forewarn/contracts';
import { Button, SegmentedControl } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatTime } from '../format.ts';
import { useApi } from '../session/queries.ts';
import { OtlpPanel } from '../setup/otlp-panel.tsx';
import { withQuery } from '../widgets/links.tsx';
import { Panel } from '../widgets/page.tsx';
import { Empty, Loaded, Notice, Problem } from '../widgets/states.tsx';
import { useQueryChange, useQueryChoice, useQueryTime } from '../widgets/url-state.ts';
import { toneOf } from '../widgets/values.tsx';
import { HealthNotices } from './health-notices.tsx';
import { IncidentTable } from './incident-table.tsx';
import { Moment } from './moment.tsx';
import { useMonitor } from './monitor-page.tsx';
import { currentScore, isInUse } from './monitor-state.ts';
import { RiskPanel } from './risk-panel.tsx';
import { usePastMoment, useScores, type PastMoment } from './scores.ts';
import { PastTiles, PresentTiles } from './status-tiles.tsx';

const RANGE_SECONDS = { '30m': 1800, '3h': 10_800, '24h': 86_400, '7d': 604_800 };
const RANGES = Object.keys(RANGE_SECONDS) as (keyof typeof RANGE_SECONDS)[];

/** A paused chart ends where it did, unless the moment would then be outside it. */
function pausedEndMs(at: string, until: string | undefined, seconds: number): number {
  const [atMs, untilMs] = [Date.parse(at), Date.parse(until ?? '')];
  const isShown = atMs <= untilMs && untilMs - 1000 * seconds <= atMs;
  return isShown ? untilMs : atMs + 500 * seconds;
}

function Watch({ monitor, past }: { monitor: Monitor; past: PastMoment | undefined }): ReactNode {
  const { name, latest } = monitor;
  const change = useQueryChange();
  const [range, setRange] = useQueryChoice('range', RANGES);
  const [at, until] = [useQueryTime('at'), useQueryTime('until')];
  const seconds = RANGE_SECONDS[range];
  const stretch = useScores(name, {
    seconds,
    toMs: at ? pausedEndMs(at, until, seconds) : undefined,
  });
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
    <Moment
      prediction={past ? past.score : currentScore(monitor)}
      scorer={past?.score ?? latest ?? undefined}
      monitor={monitor}
    >
      <RiskPanel
        title="Risk over time"
        monitor={name}
        stretch={stretch}
        picked={past?.time}
        onPick={(time, { toMs }) => change({ at: time, until: new Date(toMs).toISOString() })}
        actions={
          <SegmentedControl
            aria-label="Range"
            size="xs"
            data={RANGES}
            value={range}
            onChange={setRange}
          />
        }
        empty={<Empty title="No scores in this range" action={toLatest} />}
      />
    </Moment>
  );
}

function PastNotice({ monitor: { state }, time }: { monitor: Monitor; time: string }): ReactNode {
  const change = useQueryChange();
  return (
    <Notice
      tone={isAlarm(state) ? toneOf(state) : 'accent'}
      action={
        <Button size="xs" onClick={() => change({ at: null, until: null })}>
          Back to live
        </Button>
      }
    >
      This is <b>{formatTime(time)}</b>. The state now is {state}.
    </Notice>
  );
}

export function StatusTab(): ReactNode {
  const monitor = useMonitor();
  const { name, heardAt, productionVersion, maintenance } = monitor;
  const at = useQueryTime('at');
  const moment = usePastMoment(monitor, at);
  const past = at ? moment.data : undefined;
  const incidents = useApi('listIncidents', [{ monitor: name, limit: 5 }]);
  return (
    <>
      <HealthNotices monitor={monitor} />
      {maintenance.map(({ id, to, services, note }) => (
        <Notice key={id} tone="accent">
          New alerts for {services.join(', ') || 'all services'} are muted for maintenance until{' '}
          {formatTime(to)}
          {note ? `: ${note}` : '.'}
        </Notice>
      ))}
      {at && <Problem error={moment.error} />}
      {past && <PastNotice monitor={monitor} time={past.time} />}
      {past ? <PastTiles {...past} /> : <PresentTiles monitor={monitor} />}
      {!isInUse(monitor) && <OtlpPanel monitor={monitor} />}
      {(heardAt || productionVersion) && <Watch monitor={monitor} past={past} />}
      <Panel
        title="Latest incidents"
        actions={<Link to={withQuery('/incidents', { monitor: name })}>All incidents</Link>}
      >
        <Loaded query={incidents}>{(rows) => <IncidentTable incidents={rows} />}</Loaded>
      </Panel>
    </>
  );
}
