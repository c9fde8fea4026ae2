import { InputError, TARGET_KINDS, type AlertTarget } from '@forewarn/contracts';
import { Argument, Option, type Command } from 'commander';
import { readSecret } from '../option-values.ts';
import { formatTable } from '../table.ts';
import { connect, printResult, resultCommand, type JsonOption } from './result.ts';
import { suspendedAmong, warnOfSuspended } from './suspended-targets.ts';

interface TargetOptions extends JsonOption {
  severity?: AlertTarget['severity'];
  urlFile?: string;
  tokenFile?: string;
  secretFile?: string;
}

const formatTargets = (targets: AlertTarget[]): string =>
  formatTable(
    ['target', 'kind', 'origin', 'from', 'pending', 'dropped', 'last delivery', 'error'],
    targets.map((t) => [
      t.name,
      t.kind,
      t.origin,
      t.severity,
      t.pending,
      t.dropped,
      t.deliveredAt ?? '-',
      t.suspended ? 'suspended since a restore' : (t.error ?? ''),
    ]),
  );

async function set(
  name: string,
  kind: AlertTarget['kind'],
  given: string | undefined,
  options: TargetOptions,
): Promise<void> {
  const url = given ?? (await readSecret(options.urlFile, 'FOREWARN_TARGET_URL'));
  if (!url && kind !== 'pagerduty')
    throw new InputError('give its URL, or --url-file if the URL is a secret.');
  const target = await (
    await connect()
  ).setAlertTarget(name, {
    kind,
    url,
    severity: options.severity,
    token: await readSecret(options.tokenFile, 'FOREWARN_TARGET_TOKEN'),
    secret: await readSecret(options.secretFile, 'FOREWARN_TARGET_SECRET'),
  });
  printResult(options, target, formatTargets([target]));
  if (target.suspended) warnOfSuspended([name]);
}

async function resume(names: string[], options: JsonOption): Promise<void> {
  const client = await connect();
  const resumed: AlertTarget[] = [];
  for (const name of names.length > 0 ? names : suspendedAmong(await client.listAlertTargets()))
    resumed.push(await client.resumeAlertTarget(name));
  printResult(
    options,
    resumed,
    resumed.length > 0
      ? `Alerts are now sent to ${resumed.map(({ name }) => name).join(', ')}.`
      : 'No target is suspended.',
  );
}

export function addTargetCommands(target: Command): void {
  resultCommand(target, 'set <name>', 'make or replace an alert target')
    .addArgument(new Argument('<kind>').choices(TARGET_KINDS))
    .argument('[url]')
    .addOption(
      new Option(
        '--severity <level>',
        'the lowest severity that it is sent (default: warning; PagerDuty critical)',
      ).choices(['warning', 'critical']),
    )
    .option('--url-file <file>', 'a URL that is a secret; or set FOREWARN_TARGET_URL')
    .option(
      '--token-file <file>',
      "a bearer token, or PagerDuty's routing key; or set FOREWARN_TARGET_TOKEN",
    )
    .option('--secret-file <file>', "a webhook's signing secret; or set FOREWARN_TARGET_SECRET")
    .action(set);
  resultCommand(target, 'list', 'list the targets, and what is waiting for each').action(
    async (options: JsonOption) => {
      const targets = await (await connect()).listAlertTargets();
      printResult(
        options,
        targets,
        targets.length
          ? formatTargets(targets)
          : 'No targets yet. Make one with "forewarn target set".',
      );
      warnOfSuspended(suspendedAmong(targets));
    },
  );
  resultCommand(target, 'test <name>', 'send it a test alert, which resolves by itself').action(
    async (name: string, options: JsonOption) => {
      const tested = await (await connect()).testAlertTarget(name);
      printResult(options, tested, `${name} accepted the test alert.`);
    },
  );
  resultCommand(
    target,
    'resume [names...]',
    'send alerts again after a restore, to these targets or to all',
  ).action(resume);
  resultCommand(target, 'delete <name>', 'delete a target, and what is waiting for it').action(
    async (name: string, options: JsonOption) => {
      await (await connect()).deleteAlertTarget(name);
      printResult(options, { deleted: name }, `Deleted target ${name}.`);
    },
  );
}
