import { describeEvidence, describeSuspects, type Prediction } from '@forewarn/contracts';
import { formatTable, printable } from './table.ts';

/** A row for each change of state, of what is missing or, during an alarm, of the top suspect. */
export function formatChanges(predictions: Iterable<Prediction>): string {
  const suspects = ({ state, ranking }: Prediction): Prediction['ranking'] =>
    state === 'ok' ? [] : ranking;
  const missing = (p: Prediction): string =>
    Object.values(p.missing ?? {})
      .flat()
      .join(', ');
  const gist = (p: Prediction): string =>
    [p.state, p.reason, suspects(p)[0]?.service, missing(p)].join('/');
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
  const lines = shown.flatMap(({ evidence }, i) => [
    rows[i],
    ...(evidence ? describeEvidence(evidence) : []).map((line) => `    ${printable(line)}`),
  ]);
  return last
    ? `${[header, ...lines].join('\n')}\nStill ${last.state} at the end, ${last.time}.`
    : 'Too short for a decision.';
}
