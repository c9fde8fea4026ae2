// One alarm in the report: what an alert would have said, and the series that it speaks of.
import { stateOf, type Backtest, type PastAlarm } from '@forewarn/backtest';
import { alarmInWords, describeSuspects, durationInWords, kindInWords } from '@forewarn/contracts';
import { isRelease, LATENCY_KINDS, SPAN_KINDS, type Series } from '@forewarn/telemetry';
import { seriesChart, shownTime, type Bar, type ChartMarks } from './charts.ts';
import { html, type Html } from './html.ts';

const MAX_CHARTS = 6;
/** A chart shows at least this many steps before the trouble, and a third as many after it. */
const STEPS_BEFORE = 45;

export function barsOf(alarm: PastAlarm): Bar[] {
  const { fromSeconds, toSeconds, criticalSeconds } = alarm;
  const warning: Bar = {
    fromSeconds,
    toSeconds: criticalSeconds ?? toSeconds,
    className: 'warning',
  };
  if (criticalSeconds === null) return [warning];
  const critical: Bar = { fromSeconds: criticalSeconds, toSeconds, className: 'critical' };
  return criticalSeconds > fromSeconds ? [warning, critical] : [critical];
}

/** When one thing came, if another came this long after it. */
export const relativeTime = (seconds: number): string =>
  seconds === 0
    ? 'at the same time'
    : `${durationInWords(Math.abs(seconds))} ${seconds > 0 ? 'earlier' : 'later'}`;

const seriesOf = ({ recording }: Backtest, service: string, kind: string): Series | undefined =>
  recording.series.find((each) => each.service === service && each.kind === kind);

const latencyOf = (backtest: Backtest, service: string): Series | undefined =>
  ['latency-90', ...LATENCY_KINDS, SPAN_KINDS.slow]
    .map((kind) => seriesOf(backtest, service, kind))
    .find(Boolean);

/** What users felt: the latency of the first entry service that has one. */
export const usersSeries = (backtest: Backtest): Series | undefined =>
  backtest.slo.services.map((service) => latencyOf(backtest, service)).find(Boolean);

function charts(backtest: Backtest, alarm: PastAlarm): Html[] {
  const { recording, comparison, slo, linkTo } = backtest;
  const { times, stepSeconds } = recording;
  const { evidence, forecast } = alarm.prediction;
  const beganSeconds = Math.min(
    alarm.fromSeconds,
    Date.parse(evidence?.since ?? '') / 1000 || Infinity,
  );
  const margin = Math.max(STEPS_BEFORE * stepSeconds, (alarm.toSeconds - beganSeconds) / 2);
  const period = {
    fromSeconds: Math.max(times[0]!, beganSeconds - margin),
    toSeconds: Math.min(times.at(-1)!, alarm.toSeconds + margin / 3),
  };
  const isShown = (seconds: number): boolean =>
    period.fromSeconds <= seconds && seconds <= period.toSeconds;
  const alert = comparison?.alerts.find(
    (each) => each.alarm === alarm && isShown(each.fromSeconds),
  );
  const users = usersSeries(backtest);

  function marksOf(series: Series): ChartMarks {
    const releases = recording.series.find((s) => s.service === series.service && isRelease(s));
    const released = times.findLast(
      (time, row) => (releases?.values[row] ?? 0) > 0 && isShown(time) && time <= alarm.fromSeconds,
    );
    const isForecast = forecast?.service === series.service && forecast.kind === series.kind;
    return {
      bars: barsOf(alarm),
      moments: [
        ...(released === undefined ? [] : [{ seconds: released, label: 'release' }]),
        ...(alert ? [{ seconds: alert.fromSeconds, label: 'your alert' }] : []),
      ],
      limit: (isForecast ? forecast.limit : series === users ? slo.latency : null) ?? undefined,
    };
  }
  const named = [...(evidence?.signals ?? []), ...(forecast ? [forecast] : [])];
  const own = named.map(({ service, kind }) => seriesOf(backtest, service, kind));
  // A suspect that has stopped reporting has no evidence, and its traffic shows when it stopped.
  const traffic = named.length === 0 ? seriesOf(backtest, alarm.service, 'workload') : undefined;
  const shown = new Set([...own, traffic, users].filter((series) => series !== undefined));
  return [...shown].slice(0, MAX_CHARTS).map((series) => {
    const name = `${series.service} ${kindInWords(series.kind)}`;
    const link = linkTo?.(series, period);
    return html`<figure>
      <figcaption>${link ? html`<a href="${link}" rel="noreferrer">${name}</a>` : name}</figcaption>
      ${seriesChart(recording, series, period, marksOf(series))}
    </figure>`;
  });
}

function besideAlerts({ comparison }: Backtest, alarm: PastAlarm): string[] {
  if (!comparison || comparison.alerts.length === 0) return [];
  if (comparison.added.includes(alarm)) return ['none fired'];
  const own = comparison.alerts.filter((alert) => alert.alarm === alarm);
  return own
    .slice(0, MAX_CHARTS)
    .map(({ name, leadSeconds }) => `${name} fired ${relativeTime(-leadSeconds!)}`);
}

export function alarmCard(
  backtest: Backtest,
  alarm: PastAlarm,
  id: string,
  hasCharts: boolean,
): Html {
  const { service, firstService, fromSeconds, toSeconds, criticalSeconds, prediction } = alarm;
  const words = alarmInWords(prediction, backtest.slo);
  const facts: [string, (string | undefined | false)[]][] = [
    ['Evidence', words.signals.length > 0 ? words.signals : [prediction.reason]],
    ['Since', [words.since]],
    ['Forecast', [words.forecast]],
    ['Release', [words.release]],
    ['Path', [words.path]],
    [
      'Suspects',
      [
        describeSuspects(prediction.ranking),
        firstService !== service && `it named ${firstService} at first`,
      ],
    ],
    ['Your alerts', besideAlerts(backtest, alarm)],
  ];
  const length = durationInWords(toSeconds - fromSeconds);
  const paged =
    criticalSeconds !== null &&
    criticalSeconds > fromSeconds &&
    `, critical after ${durationInWords(criticalSeconds - fromSeconds)}`;
  return html`<article id="${id}" class="${stateOf(alarm)}">
    <h3>${criticalSeconds === null ? 'Warning' : 'Critical'}: ${service}</h3>
    <p class="soft">
      ${shownTime(fromSeconds)},
      ${alarm.isOngoing ? `still on after ${length}` : `for ${length}`}${paged}
    </p>
    <dl>
      ${facts.map(([name, all]) => {
        const lines = all.filter(Boolean);
        return (
          lines.length > 0 &&
          html`<dt>${name}</dt>
            ${lines.map((line) => html`<dd>${line}</dd>`)}`
        );
      })}
    </dl>
    ${hasCharts && html`<div class="charts">${charts(backtest, alarm)}</div>`}
  </article>`;
}
