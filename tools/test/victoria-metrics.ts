import { spawnSync } from 'node:child_process';
import { onTestFinished, vi } from 'vitest';
import { freePort, startProcess } from '@forewarn/servers/process.ts';
import { WAITING } from './waiting.ts';
import { folderWith } from './folders.ts';

const ALL_VALUES = 'format=__value__&match[]={__name__!=""}&end=9999999999';

/** With FOREWARN_TEST_SERVERS=1, a missing server fails its tests instead of skipping them. */
export const testsVictoriaMetrics =
  process.env.FOREWARN_TEST_SERVERS === '1' || !spawnSync('victoria-metrics', ['--version']).error;

/**
 * A real VictoriaMetrics with its default settings, on loopback until the test ends. It holds these
 * samples, in Prometheus's text format. Returns its address.
 */
export async function serveVictoriaMetrics(samples: string[]): Promise<string> {
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [`-httpListenAddr=${address}`, `-storageDataPath=${folderWith()}`];
  const server = await startProcess('victoria-metrics', flags, /started VictoriaMetrics/);
  onTestFinished(async () => void (await server.stop('SIGKILL')));
  const url = `http://${address}`;
  const body = samples.join('\n');
  await vi.waitFor(
    () => fetch(`${url}/api/v1/import/prometheus`, { method: 'POST', body }),
    WAITING,
  );
  await vi.waitUntil(async () => {
    await fetch(`${url}/internal/force_flush`);
    const stored = await fetch(`${url}/api/v1/export/csv?${ALL_VALUES}`);
    return (await stored.text()).split('\n').length > samples.length;
  }, WAITING);
  return url;
}
