// What every kind of target says of an alert, each in its own layout. All of it is plain text.
import { alarmInWords, describeSuspects, valueInWords, type Alert } from '@forewarn/contracts';

type Named = [name: string, text: string];

const given = (pairs: [string, string | null | undefined][]): Named[] =>
  pairs.filter((pair): pair is Named => Boolean(pair[1]));

export interface AlertFacts {
  /** A line for each signal. */
  evidence: string[];
  /** What to know before acting. */
  story: Named[];
  /** What the model made of it. */
  scores: Named[];
  links: Named[];
}

export function factsOf({ prediction, trace, link, ...alert }: Alert): AlertFacts {
  // A notification that was stored by an earlier version has no words.
  const words = alert.words ?? (prediction && alarmInWords(prediction));
  const lasted = trace && valueInWords('duration-90', trace.seconds);
  return {
    evidence: words?.signals ?? [],
    story: given([
      ['since', words?.since],
      ['forecast', words?.forecast],
      ['release', words?.release],
      ['slo', words?.slo],
      ['path', words?.path],
      ['trace', trace && `${trace.id} (${trace.failed ? 'failed after' : 'took'} ${lasted})`],
    ]),
    scores: given([
      ['suspects', prediction && describeSuspects(prediction.ranking)],
      ['risk', prediction?.risk?.toFixed(2)],
      ['time', prediction?.time],
    ]),
    links: given([
      ['Runbook', alert.runbook],
      ['Graph in Prometheus', alert.seriesLink],
      ['Open in Forewarn', link],
    ]),
  };
}

export const factLines = (facts: Named[]): string[] =>
  facts.map(([name, text]) =>
    name === 'slo' ? text : `${name[0]!.toUpperCase()}${name.slice(1)}: ${text}`,
  );

/** Targets refuse a text that is over their limit, and then nobody is told. */
export const cut = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most - 1).replace(/\p{Cs}$/u, '')}…` : text;
