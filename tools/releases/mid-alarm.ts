// Has a release's own server store one of everything, and leaves its monitors in mid-alarm.
// The server is told only through its CLI, its HTTP API and OTLP, which every release has.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { isAlarm } from '@forewarn/contracts';
import { writeDataset } from '@forewarn/simulator';
import { otlpSender, readPlayback } from '@forewarn/replay';
import { formatTime } from '@forewarn/telemetry';
import { until, type Deployment } from '@forewarn/servers/deployment.ts';
import { freePort, startProcess } from '@forewarn/servers/process.ts';
import { CASE_DIR, modelPath, releasedPredictions, type ModelName } from './fixtures.ts';

const STEP_SECONDS = 5;
const LATENESS_SECONDS = 10;
/** So much telemetry is stored with no worker to take it in. */
const PENDING_SECONDS = 20;

/** Each watches the fixtures' case, and was stopped when its alarm had been on for `alarmSeconds`. */
export const MONITORS: Record<
  string,
  { model: ModelName; shadow?: ModelName; alarmSeconds: number }
> = {
  shop: { model: 'default', shadow: 'anomaly', alarmSeconds: 60 },
  'long-alarm': { model: 'metrics', alarmSeconds: 180 },
};
export const TARGET = 'on-call';

export interface Stored {
  /** The API's reply to each path. */
  replies: Record<string, unknown>;
  /** For each monitor, the end of the telemetry that it was sent. */
  sentSeconds: Record<string, number>;
}

type Site = Pick<Deployment, 'url' | 'token'>;

async function call<T>(
  { url, token }: Site,
  path: string,
  method = 'GET',
  body?: object,
): Promise<T> {
  const response = await fetch(`${url}/api/v1${path}`, {
    method,
    headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.json();
}

export async function readReplies(site: Site, paths: string[]): Promise<Stored['replies']> {
  const replies: Stored['replies'] = {};
  for (const path of paths) replies[path] = await call(site, path);
  return replies;
}

/** Sends a monitor the case's telemetry after one time, up to another, moved on by `shiftSeconds`. */
export async function sendCase(
  site: Site,
  monitor: string,
  afterSeconds: number,
  untilSeconds: number,
  shiftSeconds: number = 0,
): Promise<void> {
  const playback = await readPlayback(CASE_DIR, { batchSeconds: STEP_SECONDS });
  const { send, delivery } = otlpSender({
    url: `${site.url}/monitors/${monitor}`,
    token: site.token,
  });
  for (const end of playback.endsSeconds)
    if (end > afterSeconds && end <= untilSeconds) await send(playback.batchAt(end, shiftSeconds));
  if (delivery.rejected > 0) throw new Error(`${monitor} rejected telemetry: ${delivery.reason}`);
}

/** When the alarm that the case ends in was raised. */
function raisedSeconds(model: ModelName): number {
  const predictions = releasedPredictions(model);
  const raised = predictions[predictions.findLastIndex(({ state }) => !isAlarm(state)) + 1]!;
  return Date.parse(raised.time) / 1000;
}

/** Fills `site.dataDir` and the folder `backup` beside it with the release at `cli`, and stops it. */
export async function leaveMidAlarm(cli: string, site: Deployment): Promise<Stored> {
  const own = { url: `http://127.0.0.1:${await freePort()}`, token: site.token };
  const env = { ...site.env, FOREWARN_URL: own.url };
  const forewarn = (...args: string[]): Promise<unknown> =>
    promisify(execFile)(process.execPath, [cli, ...args], { cwd: site.dir, env });
  const post = <T>(path: string, body: object): Promise<T> => call(own, path, 'POST', body);
  async function serving<T>(workers: number, work: () => Promise<T>): Promise<T> {
    const options = ['--port', new URL(own.url).port, '--data-dir', site.dataDir];
    const args = [cli, 'serve', ...options, '--workers', `${workers}`];
    const server = await startProcess(process.execPath, args, /listening/, { env });
    return work().finally(() => server.stop('SIGTERM'));
  }

  async function train(): Promise<string> {
    const small = { incidents: 5, healthy: 0, services: 3, stepSeconds: 15 };
    await writeDataset(join(site.dir, 'tiny'), { seed: 2, modalities: ['metrics'], ...small });
    await forewarn('dataset', 'add', 'tiny', 'tiny');
    const training = { epochs: 1, windowsPerEpoch: 64 };
    const config = { network: { hidden: 4 }, training, split: { folds: 2 } };
    const { id } = await post<{ id: string }>('/experiments', { dataset: 'tiny', config });
    await until(
      'the experiment',
      async () => (await call<{ finishedAt?: string }>(own, `/experiments/${id}`)).finishedAt,
    );
    await post('/models/tiny/versions', { experiment: id });
    return id;
  }

  const sentSeconds: Stored['sentSeconds'] = {};
  async function raiseAlarm(name: string): Promise<void> {
    const { model, shadow, alarmSeconds } = MONITORS[name]!;
    for (const file of shadow ? [model, shadow] : [model])
      await forewarn('model', 'import', name, modelPath(file));
    await post(`/models/${name}/promote`, { version: 1 });
    // Retention goes by the server's clock, and the fixtures are opened years later.
    const patient = { silenceSeconds: 3600, retentionHours: 87_600 };
    await post('/monitors', {
      name,
      model: name,
      targets: [TARGET],
      labels: { team: 'shop' },
      ...patient,
    });
    if (shadow) await call(own, `/monitors/${name}/shadow`, 'PUT', { version: 2 });
    const closedSeconds = raisedSeconds(model) + alarmSeconds;
    await sendCase(own, name, 0, closedSeconds + LATENESS_SECONDS);
    sentSeconds[name] = closedSeconds + LATENESS_SECONDS + PENDING_SECONDS;
    await until(`${name}'s alarm`, async () => {
      const { closedUntil } = await call<{ closedUntil: string }>(own, `/monitors/${name}`);
      return Date.parse(closedUntil) >= 1000 * (closedSeconds - STEP_SECONDS);
    });
  }

  const receiver = createServer((request, response) =>
    request.resume().on('end', () => response.end()),
  );
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const experiment = await serving(1, async () => {
    const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
    await call(own, `/alert-targets/${TARGET}`, 'PUT', {
      kind: 'webhook',
      url,
      secret: 'only-for-the-fixtures',
    });
    await post('/tokens', { name: 'collector', scopes: ['ingest'] });
    const id = await train();
    await Promise.all(Object.keys(MONITORS).map(raiseAlarm));
    const firstSeconds = Date.parse(releasedPredictions('default')[0]!.time) / 1000;
    const [start, end] = [60, 90].map((after) => formatTime(firstSeconds + after));
    await post('/incidents', { monitor: 'shop', service: 'gateway', start, end, note: 'A drill' });
    await until('the notifications', async () => {
      const { items } = await call<{ items: { pending: number }[] }>(own, '/alert-targets');
      return items[0]!.pending === 0;
    });
    return id;
  }).finally(() => receiver.close().closeAllConnections());

  return serving(0, async () => {
    for (const [name, sent] of Object.entries(sentSeconds))
      await sendCase(own, name, sent - PENDING_SECONDS, sent);
    await forewarn('backup', 'backup');
    const paths = [
      ...[
        'datasets',
        'experiments',
        'models',
        'monitors',
        'incidents',
        'alerts',
        'alert-targets',
        'tokens',
      ].map((list) => `/${list}`),
      `/experiments/${experiment}`,
      `/experiments/${experiment}/evaluation`,
      ...['tiny', ...Object.keys(MONITORS)].flatMap((name) =>
        ['versions', 'history', 'graphs/1'].map((part) => `/models/${name}/${part}`),
      ),
      ...Object.keys(MONITORS).map((name) => `/monitors/${name}/scores?limit=500`),
      '/monitors/shop/scores?limit=500&role=shadow',
    ];
    return { replies: await readReplies(own, paths), sentSeconds };
  });
}
