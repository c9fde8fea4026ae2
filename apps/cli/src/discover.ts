import { describeFound, discoverAt } from '@forewarn/backtest';
import { InputError, type Found } from '@forewarn/contracts';
import { formatQueries } from '@forewarn/sources';
import writeFileAtomic from 'write-file-atomic';
import type { PrometheusOptions } from './prometheus-options.ts';
import { givenSeconds } from './given-seconds.ts';
import { openSession } from './prometheus-session.ts';
import { printResult, type JsonOption } from './server/result.ts';
import { formatTable } from './table.ts';

export const formatFound = (shown: string, found: Found): string =>
  formatTable(['Prometheus', shown], describeFound(found));

interface Options extends JsonOption, PrometheusOptions {
  step?: string;
  at?: string;
  out?: string;
}

export async function discover(url: string, options: Options): Promise<void> {
  if (options.queries && options.out)
    throw new InputError('--out saves what discovery finds. Leave out --queries.');
  const session = await openSession(url, options);
  const toSeconds = givenSeconds('--at', options.at) ?? Math.floor(Date.now() / 1000);
  const { plan, found } = await discoverAt(session, toSeconds);
  let next = 'Save the queries with --out FILE, to edit them.';
  if (options.out) {
    const { stepSeconds, sets } = plan;
    await writeFileAtomic(options.out, formatQueries(sets.at(-1)!, stepSeconds));
    next = `Wrote the queries to ${options.out}. Give it as --queries.`;
  }
  printResult(options, found, `${formatFound(session.client.shown, found)}\n\n${next}`);
}
