// Runs the server, and with --prometheus has a monitor watch that Prometheus.
import { backfillFor, discoverAt } from '@forewarn/backtest';
import { createClient, type Client } from '@forewarn/client';
import { InputError, type Found, type MonitorChange } from '@forewarn/contracts';
import { isDataFolder, startPlatform, type ServeOptions } from '@forewarn/server';
import { formatFound } from '../discover.ts';
import { listed } from '../option-values.ts';
import { openSession } from '../prometheus-session.ts';
import { greeting } from './greeting.ts';
import { readMonitorOptions, type MonitorOptions } from './monitor-options.ts';
import { stopSignal } from './stop-signal.ts';
import { suspendedAmong, warnOfSuspended } from './suspended-targets.ts';

/** Not the monitor `default`, which goes on receiving OTLP. */
const MONITOR = 'prometheus';
const TARGET = 'alertmanager';

export interface WatchOptions extends MonitorOptions {
  alertmanager?: string;
}

/** What the Prometheus holds, or why that is not known. */
interface Look {
  shown: string;
  outcome: Found | Error;
}

async function lookAt(url: string, options: WatchOptions): Promise<Look> {
  const session = await openSession(url, options);
  const { shown } = session.client;
  console.error(`Looking at what ${shown} holds...`);
  const outcome = await discoverAt(
    session,
    Math.floor(Date.now() / 1000),
    listed(options.entryService || []),
  ).then(
    ({ found }) => found,
    (error: Error) => error,
  );
  return { shown, outcome };
}

/** What was set on the monitor since, such as its model and its targets, stays. */
async function watch(
  client: Client,
  { shown, outcome }: Look,
  change: MonitorChange,
  alertmanager: string | undefined,
): Promise<string> {
  const known = (await client.listMonitors()).find(({ name }) => name === MONITOR);
  let targets = known?.targets ?? [];
  if (outcome instanceof Error) {
    // A restart of the server must not wait for Prometheus, whose outage the monitor has to report.
    if (known?.source.kind !== 'prometheus' || known.source.url !== shown) throw outcome;
    console.error(`warning: ${outcome.message}`);
    return `The monitor "${MONITOR}" keeps its settings, and catches up when ${shown} answers.`;
  }
  if (alertmanager) {
    await client.setAlertTarget(TARGET, { kind: 'alertmanager', url: alertmanager });
    targets = [...new Set([...targets, TARGET])];
  }
  const { source } = change;
  if (source?.kind === 'prometheus') source.backfillSeconds ??= backfillFor(outcome);
  const settings = { ...change, stepSeconds: outcome.stepSeconds, targets };
  if (known) await client.changeMonitor(MONITOR, settings);
  else await client.createMonitor({ ...settings, name: MONITOR });
  return [
    `${formatFound(shown, outcome)}\n`,
    `The monitor "${MONITOR}" is watching it. See its state with "forewarn monitor show ${MONITOR}".`,
    targets.length > 0
      ? `Its alerts go to ${targets.join(', ')}.`
      : 'Its alerts show only in the console. To send them on, add --alertmanager URL, or see "forewarn target set".',
  ].join('\n');
}

export async function serve(options: ServeOptions & WatchOptions): Promise<void> {
  const { prometheus, alertmanager, dataDir } = options;
  const change = await readMonitorOptions(options);
  if (!prometheus && (alertmanager || Object.values(change).some(Boolean)))
    throw new InputError('these options are for the monitor of --prometheus URL. Give that too.');
  const look = prometheus ? await lookAt(prometheus, options) : undefined;
  if (look?.outcome instanceof Error && !isDataFolder(dataDir)) throw look.outcome;

  const stopped = stopSignal();
  const platform = await startPlatform(options);
  try {
    if (look) console.log(`${await watch(createClient(platform), look, change, alertmanager)}\n`);
    const targets = await platform.listTargets();
    console.log(greeting(platform, dataDir));
    warnOfSuspended(suspendedAmong(targets));
    await stopped;
  } finally {
    await platform.close();
  }
}
