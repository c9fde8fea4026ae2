// Small ways to show a value.
import { Fragment, type ReactNode } from 'react';
import { formatDuration, formatTime, NONE } from '../format.ts';
import type { Tone } from '../shell/theme.ts';
import { useClock } from './clock.ts';
import type { Column } from './data-table.tsx';

const TONES: Record<string, Tone> = {
  ok: 'ok',
  succeeded: 'ok',
  passed: 'ok',
  production: 'ok',
  added: 'ok',
  active: 'ok',
  preceded: 'ok',
  running: 'accent',
  confirmed: 'accent',
  warning: 'warning',
  unreviewed: 'warning',
  changed: 'warning',
  forced: 'warning',
  missing: 'warning',
  critical: 'critical',
  failed: 'critical',
  regressed: 'critical',
  removed: 'critical',
};

export const toneOf = (status: string): Tone => TONES[status] ?? 'muted';

/** A status, state or verdict, in the API's own word. */
export const Status = ({ of }: { of: string }): ReactNode => (
  <span className="badge" data-tone={toneOf(of)}>
    <span className="dot" />
    {of}
  </span>
);

function formatAge(time: string, nowMs: number): string {
  const seconds = Math.max(0, (nowMs - Date.parse(time)) / 1000);
  return seconds < 7 * 86_400 ? `${formatDuration(seconds)} ago` : time.slice(0, 10);
}

export function Ago({ time }: { time: string | null }): ReactNode {
  const age = useClock((nowMs) => time && formatAge(time, nowMs));
  if (!time) return NONE;
  return (
    <time className="nowrap" dateTime={time} title={formatTime(time)}>
      {age}
    </time>
  );
}

export const ageColumn = <Row extends { createdAt: string }>(title: string): Column<Row> => ({
  title,
  kind: 'numeric',
  value: ({ createdAt }) => createdAt,
  cell: ({ createdAt }) => <Ago time={createdAt} />,
});

export interface Stat {
  label: string;
  value: ReactNode;
  note?: ReactNode;
  tone?: Tone;
}

export const Stats = ({ items }: { items: Stat[] }): ReactNode => (
  <dl className="stats">
    {items.map(({ label, value, note, tone }) => (
      <div key={label} className="panel" data-tone={tone}>
        <dt>{label}</dt>
        <dd>{value}</dd>
        {note && <dd>{note}</dd>}
      </div>
    ))}
  </dl>
);

/** Those with no value are left out. */
export const Facts = ({ items }: { items: Record<string, ReactNode> }): ReactNode => (
  <dl className="facts">
    {Object.entries(items)
      .filter(([, value]) => value || value === 0)
      .map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
  </dl>
);
