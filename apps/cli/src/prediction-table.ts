import { describeEvidence, describeSuspects, isAlarm, type Prediction } from '@forewarn/contracts';
import { formatTable, printable } from './table.ts';

const minutesBetween = (from: string, to: string): number =>
  Math.round((Date.parse(to) - Date.parse(from)) / 60_000);

/** Values are as they were read, since a file's units need not be the usual ones. */
function detailsOf({ time, forecast, evidence }: Prediction): string[] {
  const { since, release, spread = [] } = evidence ?? {};
  const lines = evidence ? describeEvidence(evidence) : [];
  if (forecast)
    lines.unshift(
      `forecast: ${forecast.service} ${forecast.kind} reaches its limit of ${Number(forecast.limit.toPrecision(4))} ` +
        `in about ${Math.max(0, minutesBetween(time, forecast.time))} min, at ${forecast.time}`,
    );
  if (release) {
    const minutes = minutesBetween(release.time, since ?? time);
    const when = minutes > 0 ? `${minutes} min after` : 'as';
    lines.push(`began ${when} ${release.service} was released, at ${release.time}`);
  }
  if (spread.length > 1)
    lines.push(`spread: ${spread.map((each) => `${each.service} (${each.time})`).join(', ')}`);
  else if (since) lines.push(`moving since ${since}`);
  return lines;
}

/** A row for each change of state, of what is missing or, during an alarm, of the top suspect or of what is forecast. */
export function formatChanges(predictions: Iterable<Prediction>): string {
  const suspects = ({ state, ranking }: Prediction): Prediction['ranking'] =>
    state === 'ok' ? [] : ranking;
  const missing = (p: Prediction): string =>
    Object.values(p.missing ?? {})
      .flat()
      .join(', ');
  const heading = ({ state, forecast }: Prediction): string[] =>
    forecast && isAlarm(state) ? [forecast.service, forecast.kind] : [];
  const gist = (p: Prediction): string =>
    [p.state, p.reason, suspects(p)[0]?.service, missing(p), ...heading(p)].join('/');
  const shown: Prediction[] = [];
  let last: Prediction | undefined;
  for (const prediction of predictions) {
    if (!last || gist(prediction) !== gist(last)) shown.push(prediction);
    last = prediction;
  }
  const table = formatTable(
    ['time', 'state', 'risk', 'suspects', shown.some(missing) ? 'missing' : ''],
    shown.map((p) => [
      p.time,
      p.reason ? `${p.state} (${p.reason})` : p.state,
      p.risk?.toFixed(2) ?? '',
      describeSuspects(suspects(p)),
      missing(p),
    ]),
  );
  const [header, ...rows] = table.split('\n');
  const lines = shown.flatMap((p, i) => [
    rows[i],
    ...detailsOf(p).map((line) => `    ${printable(line)}`),
  ]);
  return last
    ? `${[header, ...lines].join('\n')}\nStill ${last.state} at the end, ${last.time}.`
    : 'Too short for a decision.';
}
