// Keeps a server busy with requests and notifications, and finds the slowest of each.
import { execFile } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { DEFAULT_MONITOR } from '@forewarn/contracts';
import { until, type Deployment } from '@forewarn/servers/deployment.ts';

/** A monitor with no telemetry, so it has an alert that is firing. */
const SILENT = 'silent';
const PAUSE_MS = 100;

const received = new EventEmitter();
const receiver = createServer((request, response) => {
  request.resume().on('end', () => received.emit('notification'));
  response.end();
}).unref();
await once(receiver.listen(0, '127.0.0.1'), 'listening');

export async function prepareProbes({ client }: Deployment): Promise<void> {
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  await client.setAlertTarget('chat', { kind: 'slack', url });
  await client.createMonitor({ name: SILENT, stepSeconds: 1, silenceSeconds: 1 });
  await client.flushMonitor(SILENT);
  await until('an alert', async () =>
    (await client.getMonitor(SILENT)).health.some(({ kind }) => kind === 'silent'),
  );
}

/** A target is notified when it starts or stops getting an alert that is firing. */
async function notify({ client }: Deployment): Promise<void> {
  const { targets } = await client.getMonitor(SILENT);
  await Promise.all([
    once(received, 'notification', { signal: AbortSignal.timeout(600_000) }),
    client.changeMonitor(SILENT, { targets: targets.length > 0 ? [] : ['chat'] }),
  ]);
}

async function sendPoint({ url, token }: Deployment): Promise<void> {
  const dataPoints = [{ timeUnixNano: `${Date.now()}000000`, asDouble: 1 }];
  const resource = { attributes: [{ key: 'service.name', value: { stringValue: 'cart' } }] };
  const scopeMetrics = [{ metrics: [{ name: 'depth', gauge: { dataPoints } }] }];
  const response = await fetch(`${url}/v1/metrics`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
    body: JSON.stringify({ resourceMetrics: [{ resource, scopeMetrics }] }),
  });
  const reply = await response.text();
  if (!response.ok) throw new Error(reply);
}

export interface Probed {
  seconds: number;
  requestMs: number[];
  notificationMs: number[];
  /** The server's resident memory, from before the work to its end. */
  serverMegabytes: number[];
}

export async function probeDuring(site: Deployment, work: () => Promise<unknown>): Promise<Probed> {
  let isDone = false;
  async function repeat(measure: () => Promise<number>): Promise<number[]> {
    const found: number[] = [];
    do {
      found.push(await measure());
      await sleep(PAUSE_MS);
    } while (!isDone);
    return found;
  }
  const timed = (probe: () => Promise<unknown>) => async (): Promise<number> => {
    const startMs = performance.now();
    await probe();
    return performance.now() - startMs;
  };
  async function megabytes(): Promise<number> {
    const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', `${site.server!.pid}`]);
    return (1024 * Number(stdout)) / 1e6;
  }
  // The first of each starts a thread or takes up a monitor, which is no part of the work.
  await Promise.all([sendPoint(site), notify(site)]);
  await until(
    'scoring',
    async () => (await site.client.getMonitor(DEFAULT_MONITOR)).worker ?? false,
  );
  const before = await megabytes();
  const [workMs, reads, writes, notificationMs, memory] = await Promise.all([
    timed(work)().finally(() => (isDone = true)),
    repeat(timed(() => site.client.listMonitors())),
    repeat(timed(() => sendPoint(site))),
    repeat(timed(() => notify(site))),
    repeat(megabytes),
  ]);
  return {
    seconds: workMs / 1000,
    requestMs: [...reads, ...writes],
    notificationMs,
    serverMegabytes: [before, ...memory],
  };
}
