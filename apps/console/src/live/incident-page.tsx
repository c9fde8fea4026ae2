import { type Incident, type Monitor } from '@forewarn/contracts';
import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { incidentMarks } from '../charts/time-marks.ts';
import { formatClock, formatTime, NONE } from '../format.ts';
import { useApi } from '../session/queries.ts';
import { VersionLink } from '../widgets/links.tsx';
import { Page } from '../widgets/page.tsx';
import { Empty, Loaded, Notice } from '../widgets/states.tsx';
import { usePathParam, useQueryChange, useQueryTime } from '../widgets/url-state.ts';
import { Stats, Status, toneOf } from '../widgets/values.tsx';
import { beganAt, lasted, levelOf } from './incident-table.tsx';
import { Moment } from './moment.tsx';
import { RiskPanel } from './risk-panel.tsx';
import { usePastMoment, useScores } from './scores.ts';
import { suspectOf, VerdictButtons } from './verdict-buttons.tsx';

/** How much of the calm on either side the chart shows. */
const MARGIN_MS = 300_000;

const endedAt = ({ end, alarm }: Incident): string | null | undefined => end ?? alarm?.resolvedAt;

/** It opens on the alarm's own prediction, which is kept when the scores around it are not. */
function IncidentMoment({
  incident,
  monitor,
}: {
  incident: Incident;
  monitor: Monitor;
}): ReactNode {
  const { alarm, start } = incident;
  const change = useQueryChange();
  const at = useQueryTime('at');
  const [began, ended] = [beganAt(incident), endedAt(incident)];
  const stretch = useScores(monitor.name, {
    fromMs: Date.parse(start ?? began) - MARGIN_MS,
    toMs: ended ? Date.parse(ended) + MARGIN_MS : undefined,
  });
  const time = at ?? (alarm ? undefined : began);
  const { data } = usePastMoment(monitor, time);
  const past = time ? data : undefined;
  const prediction = past ? past.score : alarm?.prediction;
  return (
    <Moment prediction={prediction} scorer={past?.score ?? alarm ?? undefined} monitor={monitor}>
      <RiskPanel
        title="Risk around it"
        monitor={monitor.name}
        stretch={stretch}
        marks={incidentMarks(incident)}
        picked={past?.time ?? prediction?.time}
        onPick={(picked) => change({ at: picked })}
        actions={
          at && (
            <Button size="xs" onClick={() => change({ at: null })}>
              Back to its start
            </Button>
          )
        }
        empty={<Empty title="No scores are kept from that time" />}
      />
    </Moment>
  );
}

function IncidentView({ incident }: { incident: Incident }): ReactNode {
  const { monitor, alarm, verdict, reviewedBy, start, failure, fault, note } = incident;
  const watching = useApi('getMonitor', [monitor]);
  const [began, ended] = [beganAt(incident), endedAt(incident)];
  const suspect = suspectOf(incident);
  return (
    <Page
      title={suspect ? `Incident in ${suspect}` : 'Incident'}
      trail={[
        ['Incidents', '/incidents'],
        [monitor, `/live/${monitor}`],
      ]}
      badge={<Status of={verdict} />}
      about={`${alarm ? 'Raised' : 'No alarm was raised. It began'} at ${formatTime(began)}${reviewedBy ? `. Reviewed by ${reviewedBy}` : ''}`}
      actions={<VerdictButtons incident={incident} />}
    >
      {note && (
        <Notice tone="muted" title={`Note by ${incident.noteBy}`}>
          {note}
        </Notice>
      )}
      <Stats
        items={[
          {
            label: 'Level',
            value: levelOf(incident),
            tone: toneOf(levelOf(incident)),
            note: alarm?.criticalAt && `from ${formatClock(alarm.criticalAt)}`,
          },
          {
            label: 'Lasted',
            value: lasted(incident) ?? NONE,
            note: ended && `until ${formatClock(ended)}`,
          },
          {
            label: 'Users were hit',
            value: failure ? formatClock(failure) : NONE,
            note: start && `the fault began at ${formatClock(start)}`,
          },
          { label: 'Kind of fault', value: fault ?? NONE },
          { label: 'Raised by', value: alarm ? <VersionLink {...alarm} /> : NONE },
        ]}
      />
      <Loaded query={watching} height={400}>
        {(found) => <IncidentMoment incident={incident} monitor={found} />}
      </Loaded>
    </Page>
  );
}

export const IncidentPage = (): ReactNode => (
  <Loaded query={useApi('getIncident', [usePathParam('id')])} height={400}>
    {(incident) => <IncidentView key={incident.id} incident={incident} />}
  </Loaded>
);
