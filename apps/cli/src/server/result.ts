import type { Client } from '@forewarn/client';
import type { Command } from 'commander';

export interface JsonOption {
  json?: boolean;
}

/** Adds a subcommand that prints a result. */
export function resultCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option('--json', 'print the result as JSON');
}

export function printResult(options: JsonOption, result: object, text: string): void {
  console.log(options.json ? JSON.stringify(result, null, 2) : text);
}

/** Loads the client only when a command needs the server. */
export async function connect(): Promise<Client> {
  const [{ createClient }, { findServer }] = await Promise.all([
    import('@forewarn/client'),
    import('@forewarn/server/discovery'),
  ]);
  return createClient(findServer());
}
