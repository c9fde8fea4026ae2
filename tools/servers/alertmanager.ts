// A real Alertmanager on loopback, with no cluster. It keeps alerts in memory and notifies no one.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, startProcess, type Server } from './process.ts';

export interface Alert {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  startsAt: string;
  endsAt: string;
  generatorURL?: string;
}

export interface Alertmanager extends Server {
  /** The alerts that are firing. One that is resolved leaves the list. */
  alerts(): Promise<Alert[]>;
}

/** The program's name on this machine. Debian gives it a prefix. */
export const alertmanagerProgram = (): string | undefined =>
  ['prometheus-alertmanager', 'alertmanager'].find((name) => !spawnSync(name, ['--version']).error);

/** To bring back one that was closed, empty as after a restart, pass its `url`. */
export async function startAlertmanager(url?: string): Promise<Alertmanager> {
  url ??= `http://127.0.0.1:${await freePort()}`;
  const cwd = mkdtempSync(join(tmpdir(), 'forewarn-alertmanager-'));
  const config = { route: { receiver: 'nobody' }, receivers: [{ name: 'nobody' }] };
  writeFileSync(join(cwd, 'config.yml'), JSON.stringify(config));
  const flags = [
    '--config.file=config.yml',
    '--storage.path=data',
    `--web.listen-address=${new URL(url).host}`,
    '--cluster.listen-address=',
  ];
  const program = alertmanagerProgram() ?? 'alertmanager';
  const server = await startProcess(program, flags, /Listening on/, { cwd });
  return {
    url,
    alerts: async () => (await fetch(`${url}/api/v2/alerts`)).json(),
    async close() {
      await server.stop('SIGKILL');
      rmSync(cwd, { recursive: true, force: true });
    },
  };
}
