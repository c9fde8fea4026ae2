// The report's pictures, as inline SVG that takes its colours from the page and needs no script.
import { kindInWords, valueInWords } from '@forewarn/contracts';
import type { Period } from '@forewarn/dataset';
import type { Recording, Series } from '@forewarn/telemetry';
import { bisectLeft, bisectRight, max, range, ticks } from 'd3-array';
import { html, type Html } from './html.ts';

const DAY = 86_400;
const TICK_SECONDS = [
  10,
  30,
  60,
  120,
  300,
  600,
  900,
  1800,
  3600,
  7200,
  10_800,
  21_600,
  43_200,
  DAY,
];
const CHART = { width: 340, height: 130, left: 70, right: 14, top: 8, bottom: 20 };
const TIMELINE = { width: 1100, left: 210, right: 24, lane: 22, axis: 24, curve: 64 };
const MAX_LABEL_LENGTH = 30;
const DATE = new Intl.DateTimeFormat('en-GB', {
  weekday: 'short',
  day: 'numeric',
  month: 'short',
  timeZone: 'UTC',
});

const dateOf = (seconds: number): string => DATE.format(1000 * seconds).replace(',', '');
const clockOf = (seconds: number, length: number = 5): string =>
  new Date(1000 * seconds).toISOString().slice(11, 11 + length);
export const shownTime = (seconds: number): string => `${dateOf(seconds)}, ${clockOf(seconds, 8)}`;

type Scale = (value: number) => number;

const scale =
  (from: number, to: number, start: number, end: number): Scale =>
  (value) => {
    const share = Math.min(1, Math.max(0, (value - from) / (to - from || 1)));
    return Number((start + share * (end - start)).toFixed(1));
  };

function timeAxis(period: Period, x: Scale, most: number, top: number, bottom: number): Html[] {
  const { fromSeconds, toSeconds } = period;
  const least = (toSeconds - fromSeconds) / most;
  const every = TICK_SECONDS.find((seconds) => seconds >= least) ?? DAY * Math.ceil(least / DAY);
  return range(Math.ceil(fromSeconds / every) * every, toSeconds, every).map(
    (time) =>
      html`<path class="grid" d="M${x(time)} ${top}V${bottom}" />
        <text x="${x(time)}" y="${bottom + 14}" text-anchor="middle"
          >${time % DAY === 0 ? dateOf(time) : clockOf(time, every < 60 ? 8 : 5)}</text
        >`,
  );
}

function rowsIn({ times }: Recording, { fromSeconds, toSeconds }: Period): number[] {
  return range(bisectLeft(times, fromSeconds), bisectRight(times, toSeconds));
}

/** One point for each pixel, which is the highest in it, so that no spike is lost. Gaps stay gaps. */
function curve(recording: Recording, { values }: Series, rows: number[], x: Scale, y: Scale): Html {
  const { times, stepSeconds } = recording;
  const points: { x: number; value: number; isFirst: boolean }[] = [];
  let lastSeconds = -Infinity;
  for (const row of rows.filter((each) => Number.isFinite(values[each]))) {
    const [at, value, last] = [Math.round(x(times[row]!)), values[row]!, points.at(-1)];
    if (last?.x === at) last.value = Math.max(last.value, value);
    else points.push({ x: at, value, isFirst: times[row]! - lastSeconds > 2.5 * stepSeconds });
    lastSeconds = times[row]!;
  }
  const path = points.map(
    (p) => `${p.isFirst ? 'M' : 'L'}${p.x} ${y(p.value)}${p.isFirst ? 'h0' : ''}`,
  );
  return html`<path class="curve" d="${path.join('')}" />`;
}

/** A stretch of time, drawn in the colour of its class. */
export interface Bar extends Period {
  className: 'warning' | 'critical' | 'team' | 'unknown';
  title?: string;
  anchor?: string;
}

function bar(shown: Bar, x: Scale, top: number, height: number): Html {
  const width = Math.max(3, x(shown.toSeconds) - x(shown.fromSeconds)).toFixed(1);
  const rect = html`<rect
    class="${shown.className}"
    x="${x(shown.fromSeconds)}"
    y="${top}"
    width="${width}"
    height="${height}"
    >${shown.title && html`<title>${shown.title}</title>`}</rect
  >`;
  return shown.anchor ? html`<a href="#${shown.anchor}">${rect}</a>` : rect;
}

export interface ChartMarks {
  /** Shaded behind the curve. */
  bars: Bar[];
  /** Upright lines, such as a release. */
  moments: { seconds: number; label: string }[];
  limit?: number;
}

export function seriesChart(
  recording: Recording,
  series: Series,
  period: Period,
  { bars, moments, limit }: ChartMarks,
): Html {
  const { width, height, left, right, top, bottom } = CHART;
  const { service, kind, values } = series;
  const rows = rowsIn(recording, period);
  const highest = Math.max(max(rows, (row) => values[row]) ?? 0, limit ?? 0) || 1;
  const lowest = Math.min(0, -(max(rows, (row) => -values[row]!) ?? 0));
  const x = scale(period.fromSeconds, period.toSeconds, left, width - right);
  const y = scale(lowest, 1.08 * highest, height - bottom, top);
  // Bytes are shown in powers of 1024, so their ticks are round in those.
  const unit = /B(\/s)?$/.test(valueInWords(kind, highest))
    ? 1024 ** Math.floor(Math.log2(highest) / 10)
    : 1;
  const levels = ticks(lowest / unit, (1.08 * highest) / unit, 3).map((tick) => tick * unit);
  return html`<svg
    viewBox="0 0 ${width} ${height}"
    class="chart"
    role="img"
    aria-label="${service} ${kindInWords(kind)} around the alarm"
  >
    ${bars.map((each) => bar(each, x, top, height - top - bottom))}
    ${timeAxis(period, x, 4, top, height - bottom)}
    ${levels.map(
      (level) =>
        html`<path class="grid" d="M${left} ${y(level)}H${width - right}" />
          <text x="${left - 5}" y="${y(level) + 3}" text-anchor="end"
            >${level === 0 ? 0 : valueInWords(kind, level)}</text
          >`,
    )}
    ${
      limit !== undefined &&
      html`<path class="limit" d="M${left} ${y(limit)}H${width - right}" />
        <text x="${left + 3}" y="${y(limit) + 11}">limit</text>`
    }
    ${moments.map(
      ({ seconds, label }, i) =>
        html`<path class="moment" d="M${x(seconds)} ${top}V${height - bottom}" />
          <text x="${x(seconds) - 3}" y="${top + 20 + 11 * i}" text-anchor="end">${label}</text>`,
    )}
    ${curve(recording, series, rows, x, y)}
  </svg>`;
}

export interface Lane {
  name: string;
  isHeading?: boolean;
  bars: Bar[];
}

/** Above the lanes is what users felt, where that is known. */
export function timeline(
  recording: Recording,
  period: Period,
  lanes: Lane[],
  users?: Series,
): Html {
  const { width, left, right, lane, axis } = TIMELINE;
  const top = users ? TIMELINE.curve + 8 : 0;
  const bottom = top + lanes.length * lane;
  const x = scale(period.fromSeconds, period.toSeconds, left, width - right);
  const cut = (name: string): string =>
    name.length > MAX_LABEL_LENGTH ? `${name.slice(0, MAX_LABEL_LENGTH - 1)}…` : name;

  function usersCurve(series: Series): Html {
    const rows = rowsIn(recording, period);
    const highest = max(rows, (row) => series.values[row]) ?? 0;
    return html`<text class="name" x="0" y="28">${cut(series.service)}</text>
      <text x="0" y="44"
        >${kindInWords(series.kind)}, up to ${valueInWords(series.kind, highest)}</text
      >
      ${curve(recording, series, rows, x, scale(0, highest, TIMELINE.curve, 4))}`;
  }
  return html`<svg
    viewBox="0 0 ${width} ${bottom + axis}"
    class="timeline"
    role="group"
    aria-label="Timeline"
  >
    ${timeAxis(period, x, 10, 0, bottom)} ${users && usersCurve(users)}
    ${lanes.map(({ name, isHeading, bars }, i) => {
      const y = top + i * lane;
      return html`${isHeading && html`<path class="grid" d="M0 ${y}H${width - right}" />`}
        <text class="${isHeading ? 'heading' : 'name'}" x="${isHeading ? 0 : 10}" y="${y + 15}"
          >${cut(name)}</text
        >
        ${bars.map((each) => bar(each, x, y + 5, lane - 9))}`;
    })}
  </svg>`;
}
