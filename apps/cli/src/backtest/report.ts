// The backtest as one HTML file, which loads nothing and runs no script.
import {
  describeFound,
  headlines,
  stateOf,
  type Backtest,
  type ComparedAlert,
  type Comparison,
  type PastAlarm,
} from '@forewarn/backtest';
import { durationInWords } from '@forewarn/contracts';
import { groups, sort } from 'd3-array';
import { alarmCard, barsOf, relativeTime, usersSeries } from './alarm-card.ts';
import { shownTime, timeline, type Bar, type Lane } from './charts.ts';
import { html, trusted, type Html } from './html.ts';
import { STYLE } from './style.ts';

const MAX_LANES = 15;
/** Beyond this many, alarms have their words and no charts. Criticals and long ones come first. */
const MAX_CHARTED_ALARMS = 200;

type IdOf = (alarm: PastAlarm) => string;

/** A lane for each name, with the most frequent first and the rarest sharing the last. */
function lanesOf(named: [name: string, bars: Bar[]][]): Lane[] {
  const lanes = sort(
    groups(named, ([name]) => name),
    ([, own]) => -own.length,
  ).map(([name, own]) => ({ name, bars: own.flatMap(([, bars]) => bars) }));
  if (lanes.length <= MAX_LANES) return lanes;
  const rest = lanes.splice(MAX_LANES - 1);
  return [...lanes, { name: `${rest.length} others`, bars: rest.flatMap(({ bars }) => bars) }];
}

function timelineOf(backtest: Backtest, idOf: IdOf): Html {
  const { recording, period, alarms, unknown, comparison } = backtest;
  const alerts = comparison?.alerts ?? [];
  const lanes: Lane[] = [
    {
      name: 'Forewarn',
      isHeading: true,
      bars: unknown.map((each) => ({ ...each, className: 'unknown' })),
    },
    ...lanesOf(
      alarms.map((alarm) => {
        const title = `${stateOf(alarm)}: ${alarm.service}, ${shownTime(alarm.fromSeconds)}`;
        return [
          alarm.service,
          barsOf(alarm).map((bar) => ({ ...bar, title, anchor: idOf(alarm) })),
        ];
      }),
    ),
    ...(alerts.length > 0 ? [{ name: 'Your alerts', isHeading: true, bars: [] }] : []),
    ...lanesOf(
      alerts.map((alert) => [
        alert.name,
        [{ ...alert, className: 'team', title: `${alert.name}, ${shownTime(alert.fromSeconds)}` }],
      ]),
    ),
  ];
  return html`<div class="wide" tabindex="0">
      ${timeline(recording, period, lanes, usersSeries(backtest))}
    </div>
    <p class="soft">
      <i class="warning"></i>warning <i class="critical"></i>critical
      ${alerts.length > 0 && html`<i class="team"></i>your alert`} <i class="unknown"></i>too little
      telemetry to decide
    </p>
    <p class="soft if-narrow">Scroll the timeline sideways to see all of it.</p>`;
}

function outcomeOf({ alarm, leadSeconds }: ComparedAlert, idOf: IdOf): Html | string {
  if (!alarm) return 'Missed';
  return html`<a href="#${idOf(alarm)}">${relativeTime(leadSeconds!)}</a>, naming ${alarm.service}`;
}

function alertsTable({ alerts, standing }: Comparison, idOf: IdOf): Html {
  const rows = alerts.map(
    (alert) =>
      html`<tr>
        <td>${alert.name}${alert.service && ` (${alert.service})`}</td>
        <td>${shownTime(alert.fromSeconds)}</td>
        <td>${durationInWords(alert.toSeconds - alert.fromSeconds)}</td>
        <td>${outcomeOf(alert, idOf)}</td>
      </tr>`,
  );
  return html`<h2>Your alerts</h2>
    ${
      rows.length === 0
        ? html`<p>None began to fire in this period, by the server's ALERTS series.</p>`
        : html`<p class="soft">
              An alarm and an alert are matched by time alone, so check that each pair is about one
              thing.
            </p>
            <div class="wide" tabindex="0">
              <table>
                <tr>
                  <th>Alert</th>
                  <th>Fired</th>
                  <th>For</th>
                  <th>Forewarn</th>
                </tr>
                ${rows}
              </table>
            </div>`
    }
    ${
      standing.length > 0 &&
      html`<p class="soft">
        Not compared, as they are heartbeats or were already firing: ${standing.join(', ')}.
      </p>`
    }`;
}

/** `number` keeps the anchors of a report's sections apart. */
export function reportSection(backtest: Backtest, number: number): Html {
  const { name, period, alarms, comparison, found, notes } = backtest;
  const idOf: IdOf = (alarm) => `alarm-${number}-${alarms.indexOf(alarm) + 1}`;
  const charted = new Set(
    sort(
      alarms,
      (alarm) => alarm.criticalSeconds === null,
      (alarm) => alarm.fromSeconds - alarm.toSeconds,
    ).slice(0, MAX_CHARTED_ALARMS),
  );
  const read = found ? describeFound(found) : [];
  return html`<section>
    <h2>${name}</h2>
    <p class="soft">
      ${new Date(1000 * period.fromSeconds).getUTCFullYear()}: ${shownTime(period.fromSeconds)} to
      ${shownTime(period.toSeconds)} UTC
    </p>
    <div class="tiles">
      ${headlines(backtest).map(([figure, words]) => html`<div><b>${figure}</b> ${words}</div>`)}
    </div>
    ${timelineOf(backtest, idOf)} ${comparison && alertsTable(comparison, idOf)}
    <h2>Alarms</h2>
    ${alarms.length === 0 && html`<p>Forewarn would have raised none.</p>`}
    ${alarms.map((alarm) => alarmCard(backtest, alarm, idOf(alarm), charted.has(alarm)))}
    ${read.length + notes.length > 0 && html`<h2>What was read</h2>`}
    ${
      read.length > 0 &&
      html`<dl>
        ${read.map(
          ([what, text]) =>
            html`<dt>${what}</dt>
              <dd>${text}</dd>`,
        )}
      </dl>`
    }
    ${notes.map((note) => html`<p class="soft">${note}</p>`)}
  </section>`;
}

export const reportPage = (model: string, sections: Html[]): string =>
  html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta
          http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'unsafe-inline'"
        />
        <title>Forewarn backtest</title>
        ${trusted(`<style>${STYLE}</style>`)}
      </head>
      <body>
        <main>
          <h1>What Forewarn would have said</h1>
          <p class="soft">
            A replay through the model ${model}. Each decision uses only the metrics up to its own
            time. Times are UTC.
          </p>
          ${sections}
        </main>
      </body>
    </html>`.text;
