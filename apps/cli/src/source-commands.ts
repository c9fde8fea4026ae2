import { constants } from 'node:os';
import type { Command } from 'commander';
import { withPrometheusOptions } from './prometheus-options.ts';
import { resultCommand } from './server/result.ts';

/** A signal alone would skip the exit handlers that remove a half-written folder. */
function exitOnSignal(): void {
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
}

export function addSourceCommands(dataset: Command): void {
  resultCommand(
    dataset,
    'pull <name>',
    'download an RCAEval dataset, such as RE1-SS, and add it to the server if one is running',
  )
    .option('--out <dir>', 'the folder to make (default: the name)')
    .option('--from <url>', "the archive's URL on a mirror")
    .option('--md5 <hex>', 'the checksum to expect')
    .option('--no-add', 'do not add it to the server')
    .hook('preAction', exitOnSignal)
    .action(async (name, options) => (await import('./pull.ts')).pull(name, options));

  withPrometheusOptions(
    resultCommand(
      dataset,
      'import-prometheus <url>',
      'build a dataset from Prometheus and a list of incidents, with no Forewarn server',
    ),
  )
    .requiredOption('--incidents <file>', 'a CSV with start or failure times')
    .requiredOption('--out <dir>', 'the folder to make')
    .option('--step <duration>', 'the time between rows', '30s')
    .option('--lead-in <duration>', 'taken before each incident (default: 2h, or 60 longer steps)')
    .option('--aftermath <duration>', 'not healthy after an incident with no end', '2h')
    .option('--healthy <duration>', 'about the most healthy time to take', '3d')
    .option('--healthy-from <time>', 'where healthy time may begin (default: the first incident)')
    .option('--healthy-to <time>', 'where it must end (default: the last incident)')
    .hook('preAction', exitOnSignal)
    .action(async (url, options) =>
      (await import('./import-prometheus.ts')).importFromPrometheus(url, options),
    );
}
