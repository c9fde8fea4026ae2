import type { Incident } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { RiskChart } from '../charts/risk-chart.tsx';
import { incidentMarks } from '../charts/time-marks.ts';
import { formatClock, formatTime, NONE } from '../format.ts';
import { useApi } from '../session/queries.ts';
import { VersionLink } from '../widgets/links.tsx';
import { Page, Panel } from '../widgets/page.tsx';
import { Empty, Loaded, Notice } from '../widgets/states.tsx';
import { usePathParam, useQueryParam } from '../widgets/url-state.ts';
import { Stats, Status, toneOf } from '../widgets/values.tsx';
import { beganAt, lasted, levelOf } from './incident-table.tsx';
import { Moment } from './moment.tsx';
import { useScores } from './scores.ts';
import { predictionAt } from './suspects.tsx';
import { suspectOf, VerdictButtons } from './verdict-buttons.tsx';

/** How much of the calm on either side the chart shows. */
const MARGIN_MS = 300_000;

function IncidentView({ incident }: { incident: Incident }): ReactNode {
  const { monitor, alarm, verdict, reviewedBy, start, failure, fault, note } = incident;
  const [at, setAt] = useQueryParam('at');
  const watching = useApi('getMonitor', [monitor]).data;
  const began = beganAt(incident);
  const ended = incident.end ?? alarm?.resolvedAt;
  const stretch = useScores(monitor, {
    fromMs: Date.parse(start ?? began) - MARGIN_MS,
    toMs: ended ? Date.parse(ended) + MARGIN_MS : undefined,
  });
  const scores = stretch.data?.scores ?? [];
  const picked = at || !alarm ? predictionAt(scores, at ?? began) : undefined;
  const scorer = picked ?? alarm;
  const prediction = picked ?? alarm?.prediction;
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
      <Panel title="Risk around it" about="Click a moment to see its suspects and evidence.">
        <Loaded query={stretch} height={220}>
          {(shown) =>
            scores.length === 0 ? (
              <Empty title="No scores are kept from that time" />
            ) : (
              <RiskChart
                {...shown}
                predictions={scores}
                marks={[
                  ...incidentMarks(incident),
                  { time: prediction?.time, label: '', tone: 'accent' },
                ]}
                onPick={setAt}
              />
            )
          }
        </Loaded>
      </Panel>
      {scorer && <Moment prediction={prediction} scorer={scorer} monitor={watching} />}
    </Page>
  );
}

export const IncidentPage = (): ReactNode => (
  <Loaded query={useApi('getIncident', [usePathParam('id')])} height={400}>
    {(incident) => <IncidentView key={incident.id} incident={incident} />}
  </Loaded>
);
