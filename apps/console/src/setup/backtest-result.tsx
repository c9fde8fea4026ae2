import { alarmInWords, type BacktestResult } from '@forewarn/contracts';
import type { ReactNode } from 'react';
import { formatDuration, formatTime, secondsBetween } from '../format.ts';
import { DataTable } from '../widgets/data-table.tsx';
import { Panel } from '../widgets/page.tsx';
import { asSentence, Empty, Notice } from '../widgets/states.tsx';
import { Stats, Status } from '../widgets/values.tsx';

/** The labels of the headline figures, in their order. */
const HEADLINES = ['Alarms', 'Pages', 'Earlier than you', 'Not seen', 'New to you'];

const Minute = ({ time }: { time: string }): ReactNode => (
  <div className="nowrap">{formatTime(time).slice(0, 16)}</div>
);

function Why({ service, prediction }: BacktestResult['alarms'][number]): ReactNode {
  const { signals, forecast, release, path } = alarmInWords(prediction);
  const lines = [signals[0] ?? prediction.reason, forecast, release, path].filter(Boolean);
  return (
    <>
      <b>{service}</b>
      {lines.map((line) => (
        <div key={line}>{line}</div>
      ))}
    </>
  );
}

export const Notes = ({ notes }: { notes: string[] }): ReactNode =>
  notes.map((note) => (
    <Notice key={note} tone="warning">
      {asSentence(note)}
    </Notice>
  ));

export function BacktestOutcome({ result }: { result: BacktestResult }): ReactNode {
  const { from, to, headlines, alarms, alerts = [], notes } = result;
  return (
    <>
      <Stats items={headlines.map(([value, note], i) => ({ label: HEADLINES[i]!, value, note }))} />
      <Notes notes={notes} />
      <Panel
        title="What it would have said"
        about={`From ${formatTime(from)} to ${formatTime(to)}.`}
      >
        <DataTable
          name="alarms"
          rows={alarms.toReversed()}
          rowKey={({ start, firstService }) => `${start}/${firstService}`}
          pageRows={10}
          empty={<Empty title="It would have raised no alarm" />}
          columns={[
            {
              title: 'Began (UTC)',
              value: ({ start }) => start,
              cell: ({ start, end, state, ongoing }) => (
                <>
                  <Minute time={start} />
                  <Status of={state} />{' '}
                  <span className="nowrap">
                    {ongoing ? 'ongoing' : formatDuration(secondsBetween(start, end))}
                  </span>
                </>
              ),
            },
            {
              title: 'Suspect, and why',
              kind: 'prose',
              value: ({ service }) => service,
              cell: (alarm) => <Why {...alarm} />,
            },
          ]}
        />
      </Panel>
      {alerts.length > 0 && (
        <Panel
          title="Your own alerts"
          about="They are matched with alarms by time alone, so check that each pair is about one thing."
        >
          <DataTable
            name="alerts"
            rows={alerts.toReversed()}
            rowKey={({ name, service, start }) => `${name}/${service}/${start}`}
            pageRows={10}
            columns={[
              {
                title: 'Fired (UTC)',
                kind: 'prose',
                value: ({ start }) => start,
                cell: ({ start, name, service }) => (
                  <>
                    <Minute time={start} />
                    {service ? `${name} (${service})` : name}
                  </>
                ),
              },
              {
                title: 'Forewarn',
                value: ({ leadSeconds }) => leadSeconds,
                cell: ({ outcome, leadSeconds }) => (
                  <>
                    <Status of={outcome} />{' '}
                    {leadSeconds !== null && `by ${formatDuration(Math.abs(leadSeconds))}`}
                  </>
                ),
              },
            ]}
          />
        </Panel>
      )}
    </>
  );
}
