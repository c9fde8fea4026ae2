import { InputError, type ModelVersion } from '@forewarn/contracts';
import type { Command } from 'commander';
import { formatTable } from '../table.ts';
import {
  annotateRequestOf,
  formatAnnotations,
  withAnnotationOptions,
  withTagFilter,
  type AnnotationOptions,
} from './annotation-options.ts';
import { addGraphCommands } from './graph-commands.ts';
import { addPromotionCommands } from './promotion-commands.ts';
import { connect, printResult, resultCommand, type JsonOption } from './result.ts';
import { parseVersion } from './serve-options.ts';
import { readModelFile } from '../model-argument.ts';

type ListOptions = JsonOption & { tag?: string[] };

function printRegistered(options: JsonOption, registered: ModelVersion): void {
  const { model, version, graphVersion } = registered;
  printResult(
    options,
    registered,
    `Registered ${model} version ${version}, with graph version ${graphVersion}.`,
  );
}

async function register(name: string, experiment: string, options: JsonOption): Promise<void> {
  const client = await connect();
  const earlier = (await client.findVersions({ experiment })).find(({ model }) => model === name);
  if (earlier)
    printResult(options, earlier, `It is version ${earlier.version} of ${name} already.`);
  else printRegistered(options, await client.registerVersion(name, { experiment }));
}

async function importVersion(name: string, file: string, options: JsonOption): Promise<void> {
  printRegistered(options, await (await connect()).importVersion(name, await readModelFile(file)));
}

async function listModels(options: ListOptions): Promise<void> {
  if (options.tag)
    throw new InputError('tags are on versions. Name the model whose versions to list.');
  const models = await (await connect()).listModels();
  const rows = models.map((model) => [
    model.name,
    model.productionVersion ?? '-',
    model.rollbackVersion ?? '-',
    model.latestVersion,
  ]);
  const table = formatTable(['model', 'production', 'rollback gives', 'latest'], rows);
  printResult(
    options,
    models,
    rows.length ? table : 'No models yet. Make one with "forewarn model register".',
  );
}

async function listVersions(name: string, options: ListOptions): Promise<void> {
  const client = await connect();
  const [{ productionVersion }, versions] = await Promise.all([
    client.getModel(name),
    client.listVersions(name, { tags: options.tag?.join() }),
  ]);
  const rows = versions.map(
    ({ version, graphVersion, origin, fromVersion, dataset, experiment, createdAt, tags }) => [
      version,
      version === productionVersion ? 'yes' : '',
      graphVersion,
      fromVersion ? `${origin} of ${fromVersion}` : origin,
      dataset ?? '-',
      experiment ?? '-',
      createdAt,
      tags.join(', '),
    ],
  );
  const header = [
    'version',
    'production',
    'graph',
    'origin',
    'dataset',
    'experiment',
    'registered',
    'tags',
  ];
  printResult(options, versions, formatTable(header, rows));
}

async function exportVersion(
  name: string,
  chosen: number | undefined,
  options: JsonOption & { out?: string },
): Promise<void> {
  const client = await connect();
  const version = chosen ?? (await client.getModel(name)).productionVersion;
  if (version === null)
    throw new InputError(
      `no version of ${name} is in production. Name one: forewarn model export ${name} VERSION`,
    );
  const { artifact } = await client.getVersion(name, version);
  const bytes = await client.downloadArtifact(artifact);
  const file = options.out ?? `${name}-${version}.json`;
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await writeFileAtomic(file, Buffer.from(bytes)).catch((error: NodeJS.ErrnoException) => {
    throw new InputError(`cannot write ${file} (${error.code}). Pass another path as --out.`);
  });
  printResult(
    options,
    { model: name, version, artifact, file },
    `Wrote ${name} version ${version} to ${file}.`,
  );
}

async function annotate(
  name: string,
  version: number,
  options: JsonOption & AnnotationOptions,
): Promise<void> {
  const [client, request] = [await connect(), annotateRequestOf(options)];
  const found = await (request
    ? client.annotateVersion(name, version, request)
    : client.getVersion(name, version));
  printResult(options, found, formatAnnotations(found));
}

export function addModelCommands(model: Command): void {
  resultCommand(
    model,
    'register <name> <experiment>',
    "make an experiment's model the next version",
  ).action(register);
  addPromotionCommands(model);
  addGraphCommands(model);
  resultCommand(model, 'import <name> <file>', 'make a model file the next version').action(
    importVersion,
  );
  resultCommand(model, 'export <name>', 'download a model file, for "forewarn score"')
    .argument('[version]', 'its number (default: the one in production)', parseVersion)
    .option('--out <file>', 'where to write it (default: NAME-VERSION.json)')
    .action(exportVersion);
  withAnnotationOptions(
    resultCommand(model, 'annotate <name>', "show or change a version's tags and note"),
  )
    .argument('<version>', 'its number', parseVersion)
    .action(annotate);
  withTagFilter(
    resultCommand(model, 'list [name]', "list the models, or one model's versions"),
  ).action((name: string | undefined, options: ListOptions) =>
    name ? listVersions(name, options) : listModels(options),
  );
}
