import { once } from 'node:events';

/** Waits for a slow reader, so that long output is never held in memory. */
export async function print(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
}
