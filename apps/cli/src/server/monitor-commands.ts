import { alarmInWords, DEFAULT_MONITOR, isAlarm, type Monitor } from '@forewarn/contracts';
import type { Command } from 'commander';
import { formatChanges } from '../prediction-table.ts';
import { formatShadowComparison } from '../shadow-table.ts';
import { formatTable, printable } from '../table.ts';
import { addCandidateCommands } from './candidate-commands.ts';
import { givenTime } from './given-time.ts';
import { addMonitorEventCommands, describeMaintenance } from './monitor-event-commands.ts';
import { readMonitorOptions, withMonitorOptions, type MonitorOptions } from './monitor-options.ts';
import { connect, printResult, resultCommand, type JsonOption } from './result.ts';
import { parseVersion } from './serve-options.ts';
import { suspendedAmong, warnOfSuspended } from './suspended-targets.ts';

const RECENT_MS = 3600_000;

function modelOf({ model, productionVersion }: Monitor): string {
  if (productionVersion) return `${model} version ${productionVersion}`;
  return model ? `starter, until a version of ${model} is promoted` : 'starter';
}

const listGiven = (parts: [value: number | null, unit: string][]): string =>
  parts.flatMap(([value, unit]) => (value === null ? [] : `${value} ${unit}`)).join(', ');

const suspectOf = ({ state, latest }: Monitor): string =>
  isAlarm(state) ? latest!.ranking[0]!.service : '';

function formatMonitor(monitor: Monitor): string {
  const { name, source, state, reason, latest, counts, health, inUse } = monitor;
  const path = name === DEFAULT_MONITOR ? '' : `/monitors/${name}`;
  // Those that have just been stated are in use only from the next step.
  const entries = inUse?.entryServices.length ? inUse.entryServices : monitor.entryServices;
  const rows = [
    ['description', monitor.description],
    ['state', reason ? `${state} (${reason})` : state],
    ['suspect', suspectOf(monitor)],
    ['risk', state === 'unknown' ? '' : (latest?.risk?.toFixed(2) ?? '')],
    ['forecast', latest && state !== 'unknown' ? alarmInWords(latest).forecast : ''],
    ...health.map(({ kind, message }) => [kind, message]),
    ...monitor.maintenance.map((window) => ['maintenance', describeMaintenance(window)]),
    ['model', modelOf(monitor)],
    ['in shadow', monitor.shadowVersion ? `version ${monitor.shadowVersion}` : ''],
    ['step', inUse ? `${inUse.stepSeconds} s` : ''],
    ['entry services', entries.join(', ') || (inUse ? 'none known' : '')],
    ['known calls', inUse ? String(inUse.calls.length) : ''],
    [
      'SLO',
      listGiven([
        [monitor.sloLatency, 's of latency'],
        [monitor.sloErrorRatio, 'of requests failing'],
      ]),
    ],
    [
      'alarm budget',
      listGiven([
        [monitor.warningsPerDay, 'warnings a day'],
        [monitor.criticalsPerDay, 'criticals a day'],
      ]),
    ],
    [
      'source',
      source.kind === 'otlp'
        ? `OTLP, at ${path}/v1/metrics, logs and traces`
        : `Prometheus, at ${source.url}`,
    ],
    ['targets', monitor.targets.join(', ') || 'none'],
    ['recorded until', monitor.closedUntil ?? ''],
    [
      'records',
      Object.entries(counts)
        .flatMap(([what, n]) => (n ? `${n} ${what}` : []))
        .join(', '),
    ],
  ];
  return formatTable(['monitor', name], rows.filter(([, value]) => value) as string[][]);
}

const printMonitor = (options: JsonOption, monitor: Monitor): void =>
  printResult(options, monitor, formatMonitor(monitor));

async function create(name: string, options: MonitorOptions & JsonOption): Promise<void> {
  const settings = await readMonitorOptions(options);
  printMonitor(options, await (await connect()).createMonitor({ name, ...settings }));
}

async function change(name: string, options: MonitorOptions & JsonOption): Promise<void> {
  const settings = await readMonitorOptions(options);
  printMonitor(options, await (await connect()).changeMonitor(name, settings));
}

async function show(name: string, options: JsonOption): Promise<void> {
  const client = await connect();
  const [monitor, targets] = await Promise.all([
    client.getMonitor(name),
    client.listAlertTargets(),
  ]);
  printMonitor(options, monitor);
  warnOfSuspended(suspendedAmong(targets).filter((target) => monitor.targets.includes(target)));
}

async function list(options: JsonOption): Promise<void> {
  const monitors = await (await connect()).listMonitors();
  const rows = monitors.map((monitor) => [
    monitor.name,
    monitor.source.kind,
    modelOf(monitor),
    monitor.state,
    suspectOf(monitor),
    [...new Set(monitor.health.map(({ kind }) => kind))].join(', '),
    monitor.description,
  ]);
  const header = ['monitor', 'source', 'model', 'state', 'suspect', 'problems', 'description'];
  printResult(options, monitors, formatTable(header, rows));
}

async function scores(
  name: string,
  options: JsonOption & { from?: string; to?: string; shadow?: boolean },
): Promise<void> {
  const client = await connect();
  const to = await givenTime('--to', options.to);
  const end = to ?? (await client.getMonitor(name)).closedUntil ?? 0;
  const from =
    (await givenTime('--from', options.from)) ?? new Date(+new Date(end) - RECENT_MS).toISOString();
  const role = options.shadow ? 'shadow' : 'production';
  const found = (await client.listScores(name, { from, to, role })).toReversed();
  printResult(options, found, found.length ? formatChanges(found) : 'No scores in that time.');
}

async function shadow(
  name: string,
  version: number | undefined,
  options: JsonOption & { stop?: boolean },
): Promise<void> {
  const client = await connect();
  if (version || options.stop)
    return printMonitor(options, await client.setShadow(name, options.stop ? null : version!));
  const comparison = await client.compareShadow(name);
  printResult(options, comparison, formatShadowComparison(comparison));
}

async function alerts(
  monitor: string | undefined,
  options: JsonOption & { all?: boolean },
): Promise<void> {
  const found = await (
    await connect()
  ).listAlerts({ monitor, status: options.all ? undefined : 'firing' });
  const rows = found.map((alert) => [
    alert.startedAt,
    alert.muted ? `${alert.status}, muted` : alert.status,
    alert.kind,
    alert.summary,
  ]);
  const none = options.all ? 'No alerts yet.' : 'No alert is firing.';
  printResult(
    options,
    found,
    rows.length ? formatTable(['started', 'status', 'kind', 'summary'], rows) : none,
  );
}

async function retire(name: string, service: string, options: JsonOption): Promise<void> {
  await (await connect()).retireService(name, service);
  const text = `Retired ${service}. Monitor ${name} watches it again if it reports again.`;
  printResult(options, { retired: service }, printable(text));
}

async function remove(name: string, options: JsonOption): Promise<void> {
  await (await connect()).deleteMonitor(name);
  printResult(
    options,
    { deleted: name },
    printable(`Deleted monitor ${name}, with what it had recorded.`),
  );
}

export function addMonitorCommands(monitor: Command): void {
  withMonitorOptions(resultCommand(monitor, 'create <name>', 'watch a system')).action(create);
  withMonitorOptions(resultCommand(monitor, 'set <name>', 'change the settings given')).action(
    change,
  );
  resultCommand(monitor, 'list', 'list the monitors and their states').action(list);
  resultCommand(monitor, 'show <name>', "show a monitor's state and health").action(show);
  resultCommand(monitor, 'scores <name>', 'show its changes of state, or as JSON every decision')
    .option('--from <time>', 'a time, or 3h for that long ago (default: an hour before the end)')
    .option('--to <time>', 'where to end (default: the latest)')
    .option('--shadow', 'show the scores of the version in shadow')
    .action(scores);
  resultCommand(monitor, 'alerts [name]', 'list the alerts that are firing')
    .option('--all', 'also those that are resolved')
    .action(alerts);
  resultCommand(monitor, 'shadow <name>', 'run a version beside production, or compare the two')
    .argument('[version]', 'the one to start', parseVersion)
    .option('--stop', 'stop the shadow')
    .action(shadow);
  resultCommand(
    monitor,
    'retire <name> <service>',
    'stop alerting that a removed service is missing',
  ).action(retire);
  addMonitorEventCommands(monitor);
  addCandidateCommands(monitor);
  resultCommand(
    monitor,
    'delete <name>',
    'delete a monitor, its recording and its incidents',
  ).action(remove);
}
