import {
  InputError,
  type Edge,
  type GatePolicy,
  type GraphRefresh,
  type GraphVersion,
  type ModelVersion,
  type Scores,
} from '@forewarn/contracts';
import type { Command } from 'commander';
import { formatFigure } from '../figures-table.ts';
import { formatTable } from '../table.ts';
import { withJobProgress } from './job-progress.ts';
import { connect, printResult, resultCommand, type JsonOption } from './result.ts';
import { parseVersion } from './serve-options.ts';

function formatDiff({ version, edges, diff }: GraphVersion): string {
  const { against, added, removed, changed } = diff;
  const row = (sign: string, { from, to, source, weight }: Edge, was = ''): string[] => [
    sign,
    from,
    to,
    source,
    was + weight.toFixed(2),
  ];
  const rows = [
    ...added.map((edge) => row('+', edge)),
    ...removed.map((edge) => row('-', edge)),
    ...changed.map((edge) => row('~', edge, `${edge.was.weight.toFixed(2)} -> `)),
  ];
  const since = against
    ? ` Since graph ${against}: ${added.length} added, ${removed.length} removed, ${changed.length} changed.`
    : '';
  const table = rows.length
    ? `\n\n${formatTable(['', 'from', 'to', 'source', 'weight'], rows)}`
    : '';
  return `Graph ${version} has ${edges.length} edges.${since}${table}`;
}

async function showGraph(
  name: string,
  version: number | undefined,
  options: JsonOption & { against?: number },
): Promise<void> {
  const client = await connect();
  if (version) {
    const graph = await client.getGraph(name, version, options.against);
    return printResult(options, graph, formatDiff(graph));
  }
  const graphs = await client.listGraphs(name);
  const rows = graphs.map((graph) => [graph.version, graph.dataset ?? '-', graph.createdAt]);
  printResult(options, graphs, formatTable(['graph', 'fitted on', 'added'], rows));
}

function formatValidation({ current, refreshed }: NonNullable<GraphRefresh['validation']>): string {
  const roles = (['validation', 'test'] as const).filter(
    (role) => current[role] && refreshed[role],
  );
  return formatTable(
    ['', ...roles.flatMap((role) => [`${role}: current`, 'refreshed'])],
    (Object.keys(current.validation.baseline) as (keyof Scores)[]).map((name) => [
      name,
      ...roles.flatMap((role) => [current, refreshed].map((m) => formatFigure(m[role]![name]))),
    ]),
  );
}

const nameOf = (dataset: string | null): string | undefined => dataset?.split('@')[0];

/** A refresh on the dataset that trained the weights leaves its held-out cases for the gate. */
function nextStep(
  { model, version, dataset, graphDataset }: ModelVersion,
  gate: GatePolicy,
): string {
  const promote = `forewarn model promote ${model} ${version}`;
  if (graphDataset === dataset || nameOf(graphDataset) !== nameOf(gate.dataset ?? dataset))
    return `To use it: ${promote}`;
  return [
    `Its graph was fitted on ${graphDataset}, so the gate cannot count those cases as unseen.`,
    `Give the gate newer telemetry: forewarn model gate ${model} --dataset NAME`,
    `Then: ${promote}`,
  ].join('\n');
}

async function refresh(
  name: string,
  dataset: string | undefined,
  options: JsonOption & { fromVersion?: number },
): Promise<void> {
  const client = await connect();
  const request = { dataset, fromVersion: options.fromVersion };
  const result = await withJobProgress((onJob) => client.refreshGraph(name, request, onJob));
  if (!result.version) throw new InputError(`the graph refresh failed: ${result.job.error}`);
  const [before, after] = await Promise.all(
    [result.fromVersion, result.version].map((version) => client.getVersion(name, version)),
  );
  const { gate } = await client.getModel(name);
  const text = [
    formatDiff(await client.getGraph(name, after!.graphVersion, before!.graphVersion)),
    formatValidation(result.validation!),
    `Registered ${name} version ${result.version}. ${nextStep(after!, gate)}`,
  ];
  printResult(options, result, text.join('\n\n'));
}

async function regraph(
  name: string,
  fromVersion: number,
  graphVersion: number,
  options: JsonOption,
): Promise<void> {
  const client = await connect();
  const added = await withJobProgress((onJob) =>
    client.registerVersion(name, { fromVersion, graphVersion }, onJob),
  );
  printResult(
    options,
    added,
    `Registered ${name} version ${added.version}: the weights of version ${fromVersion}, with graph ${graphVersion}.`,
  );
}

export function addGraphCommands(model: Command): void {
  resultCommand(model, 'graph <name>', "list a model's graphs, or show what one changed")
    .argument('[graph]', 'its number', parseVersion)
    .option(
      '--against <graph>',
      'the graph to compare with (default: the one before)',
      parseVersion,
    )
    .action(showGraph);
  resultCommand(
    model,
    'refresh <name> [dataset]',
    "refit the graph on a dataset's healthy telemetry, as a new version",
  )
    .option('--from-version <n>', 'whose weights to keep (default: production)', parseVersion)
    .action(refresh);
  resultCommand(model, 'regraph <name>', "register a version's weights with another graph")
    .argument('<version>', 'whose weights to keep', parseVersion)
    .argument('<graph>', "the graph's number", parseVersion)
    .action(regraph);
}
