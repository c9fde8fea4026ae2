import { SCOPES, type Scope } from '@forewarn/contracts';
import { Option, type Command } from 'commander';
import { formatTable } from '../table.ts';
import { connect, printResult, resultCommand, type JsonOption } from './result.ts';
import { dataDirOption, integerBetween, parseVersion } from './serve-options.ts';
import { warnOfSuspended } from './suspended-targets.ts';

const mebibytes = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

async function createToken(name: string, options: JsonOption & { scope: Scope[] }): Promise<void> {
  const made = await (await connect()).createToken({ name, scopes: options.scope });
  printResult(options, made, made.token);
  console.error(`Token "${name}" may ${made.scopes.join(', ')}. Keep it: it is not shown again.`);
}

async function listTokens(options: JsonOption): Promise<void> {
  const tokens = await (await connect()).listTokens();
  const rows = tokens.map((t) => [t.name, t.scopes.join(' '), t.createdAt, t.revokedAt ?? '']);
  printResult(options, tokens, formatTable(['token', 'scopes', 'made', 'revoked'], rows));
}

function addTokenCommands(token: Command): void {
  resultCommand(token, 'create <name>', 'make a token, and print it once')
    .addOption(new Option('--scope <scope...>', 'what it may do').choices(SCOPES).default(['read']))
    .action(createToken);
  resultCommand(token, 'list', 'list the tokens').action(listTokens);
  resultCommand(token, 'revoke <name>', 'stop a token from working').action(
    async (name: string, options: JsonOption) => {
      await (await connect()).revokeToken(name);
      printResult(options, { revoked: name }, `Revoked token "${name}".`);
    },
  );
}

function printDeleted(options: JsonOption, deleted: string): void {
  printResult(options, { deleted }, `Deleted ${deleted}. "forewarn clean-up" frees the disk.`);
}

function addDeleteCommands(parent: Command): void {
  const kinds = [
    ['dataset', '<name>', 'delete name@3, or every version of name', 'deleteDataset'],
    ['experiment', '<id>', 'delete an experiment that has ended', 'deleteExperiment'],
    ['sweep', '<id>', 'delete a sweep that has ended, with its trials', 'deleteSweep'],
    ['model', '<name>', 'delete a model that was never promoted', 'deleteModel'],
  ] as const;
  for (const [kind, argument, description, call] of kinds)
    resultCommand(parent, `${kind} ${argument}`, description).action(
      async (id: string, options: JsonOption) => {
        await (await connect())[call](id);
        printDeleted(options, `${kind} ${id}`);
      },
    );
  resultCommand(parent, 'version <model>', 'delete a model version that no rollback can reach')
    .argument('<version>', 'its number', parseVersion)
    .action(async (model: string, version: number, options: JsonOption) => {
      await (await connect()).deleteVersion(model, version);
      printDeleted(options, `${model} version ${version}`);
    });
}

async function cleanUp(options: JsonOption & { graceHours?: number }): Promise<void> {
  const result = await (await connect()).cleanUp({ graceHours: options.graceHours });
  const { jobs, artifacts, bytes, spared } = result;
  printResult(
    options,
    result,
    `Removed ${jobs} jobs and ${artifacts} artifacts (${mebibytes(bytes)}). ${spared} more artifacts are unused, but too new.`,
  );
}

async function backUp(dir: string, options: JsonOption): Promise<void> {
  const result = await (await import('./backup.ts')).backUp(await connect(), dir);
  printResult(
    options,
    result,
    `Backed up to ${dir}: the database and ${result.artifacts} artifacts (${mebibytes(result.bytes)}), ${result.fetched} of them new.`,
  );
}

async function restore(
  dir: string,
  options: JsonOption & { dataDir: string; resumeAlerts?: boolean },
): Promise<void> {
  const result = await (await import('@forewarn/server')).restore(dir, options.dataDir, options);
  printResult(
    options,
    result,
    `Restored the database and ${result.artifacts} artifacts. Start the server with the same settings.`,
  );
  warnOfSuspended(result.suspendedTargets);
}

export function addOperationCommands(program: Command): void {
  resultCommand(program, 'console', 'print a one-time link that signs in to the console').action(
    async (options: JsonOption) => {
      const link = await (await connect()).createSignInLink();
      printResult(options, link, link.url);
    },
  );
  addTokenCommands(program.command('token').description('make, list and revoke API tokens'));
  addDeleteCommands(
    program.command('delete').description('delete a dataset, experiment, sweep, model or version'),
  );
  resultCommand(program, 'clean-up', 'remove the jobs and artifacts that nothing refers to')
    .option(
      '--grace-hours <n>',
      'keep what is newer than this (default: 24)',
      integerBetween(1, 8760),
    )
    .action(cleanUp);
  resultCommand(
    program,
    'backup <dir>',
    'copy a running server to a folder, or update that copy',
  ).action(backUp);
  resultCommand(
    program,
    'restore <dir>',
    'load a backup into a new data folder, or into DATABASE_URL',
  )
    .addOption(dataDirOption())
    .option('--resume-alerts', 'send alerts as soon as it starts, since it replaces the old server')
    .action(restore);
}
