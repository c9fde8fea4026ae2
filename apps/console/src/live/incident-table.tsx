import type { Incident } from '@forewarn/contracts';
import { sort } from 'd3-array';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { formatDuration, formatTime, secondsBetween } from '../format.ts';
import { DataTable } from '../widgets/data-table.tsx';
import { Empty } from '../widgets/states.tsx';
import { Status } from '../widgets/values.tsx';
import { suspectOf, VerdictButtons } from './verdict-buttons.tsx';

export const beganAt = ({ alarm, start, failure, createdAt }: Incident): string =>
  alarm?.raisedAt ?? start ?? failure ?? createdAt;

export const levelOf = ({ alarm }: Incident): string =>
  alarm ? (alarm.criticalAt ? 'critical' : 'warning') : 'missed';

export const lasted = ({ alarm }: Incident): string | null =>
  alarm &&
  (alarm.resolvedAt ? formatDuration(secondsBetween(alarm.raisedAt, alarm.resolvedAt)) : 'ongoing');

export const IncidentTable = ({
  incidents,
  withMonitor,
}: {
  incidents: Incident[];
  withMonitor?: boolean;
}): ReactNode => (
  <DataTable
    name="incidents"
    rows={sort(incidents, beganAt).reverse()}
    rowKey={({ id }) => id}
    empty={
      <Empty title="No incidents">Each warning becomes one, for you to confirm or dismiss.</Empty>
    }
    columns={[
      {
        title: 'Raised (UTC)',
        value: beganAt,
        cell: (incident) => (
          <Link to={`/incidents/${incident.id}`} style={{ whiteSpace: 'nowrap' }}>
            {formatTime(beganAt(incident)).slice(0, 16)}
          </Link>
        ),
      },
      {
        title: 'Service',
        kind: 'prose',
        value: suspectOf,
        cell: (incident) => (
          <>
            {suspectOf(incident) ?? 'not known'}
            {withMonitor && <div className="muted">{incident.monitor}</div>}
          </>
        ),
      },
      { title: 'Level', value: levelOf, cell: (incident) => <Status of={levelOf(incident)} /> },
      { title: 'Lasted', cell: (incident) => <span className="nowrap">{lasted(incident)}</span> },
      {
        title: 'Verdict',
        value: ({ verdict }) => verdict,
        cell: ({ verdict }) => <Status of={verdict} />,
      },
      {
        title: 'Review',
        kind: 'controls',
        cell: (incident) => <VerdictButtons incident={incident} size="compact-xs" />,
      },
    ]}
  />
);
