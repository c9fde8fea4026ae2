// One service of the shop, as a child process: `service.ts NAME CALLEE_URL...`. It posts its URL, and
// then each message is a fault to start, `clear`, or its callees' new URLs.
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { SeverityNumber } from '@opentelemetry/api-logs';
import { OverloadError, startFault, type ActiveFault } from './faults.ts';
import { getStatus } from './get-status.ts';
import { instrument } from './instrument.ts';
import { Pool } from './pool.ts';
import type { Fault } from './shop.ts';

// The channel closes when the parent dies, however it dies.
process.on('disconnect', () => process.exit());
if (!process.connected) process.exit();

/** A query is a wait, so that a healthy service takes little CPU. */
const QUERY_MS = { least: 15, most: 30 };

const [name, ...callees] = process.argv.slice(2) as [string, ...string[]];
const pool = new Pool();
const logger = await instrument(name, pool);
let fault: ActiveFault | undefined;

const log = (level: 'INFO' | 'WARN' | 'ERROR', body: string): void =>
  logger.emit({ severityNumber: SeverityNumber[level], severityText: level, body });

async function query(): Promise<void> {
  if (!(await pool.acquire())) throw new OverloadError('timed out waiting for a connection');
  await sleep(QUERY_MS.least + Math.random() * (QUERY_MS.most - QUERY_MS.least));
  pool.release();
}

/** Whether the callee served the request. An exception is worth one more try; overload is not. */
async function call(url: string): Promise<boolean> {
  const status = await getStatus(url);
  if (status !== 500) return status === 200;
  log('WARN', `retrying a call to ${url}`);
  return (await getStatus(url)) === 200;
}

/** Returns the status to answer with. */
async function serve(): Promise<number> {
  try {
    await fault?.onRequest();
    await query();
  } catch (error) {
    log('ERROR', String(error));
    return error instanceof OverloadError ? 503 : 500;
  }
  const served = (await Promise.all(callees.map(call))).every(Boolean);
  if (served) log('INFO', 'order served');
  else log('ERROR', 'a dependency failed');
  return served ? 200 : 502;
}

process.on('message', (message: Fault | 'clear' | string[]) => {
  if (Array.isArray(message)) return void callees.splice(0, Infinity, ...message);
  fault?.stop();
  fault = message === 'clear' ? undefined : startFault(message, pool);
});

const server = http.createServer(async (_, response) => response.writeHead(await serve()).end());
await once(server.listen(0, '127.0.0.1'), 'listening');
process.send!(`http://127.0.0.1:${(server.address() as AddressInfo).port}/order`);
