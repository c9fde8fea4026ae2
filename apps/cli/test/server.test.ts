// Drives the built CLI against a real `forewarn serve`. The tests are one story, in order.
import { once } from 'node:events';
import {
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseModelFile } from '@forewarn/scoring';
import { writeDataset } from '@forewarn/simulator';
import { startScratchDatabase } from '@forewarn/store';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { runCli, startCli } from '@forewarn/servers/cli.ts';
import { WAITING } from '@forewarn/test/waiting.ts';

const dir = mkdtempSync(join(tmpdir(), 'forewarn-test-'));
const dataDir = join(dir, 'data');
const TINY = {
  training: { epochs: 2, windowsPerEpoch: 128 },
  network: { hidden: 8 },
  split: { folds: 2 },
};
const ENDLESS = { ...TINY, training: { epochs: 10_000, windowsPerEpoch: 128 } };
const env: NodeJS.ProcessEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith('FOREWARN_')),
  ),
  XDG_STATE_HOME: join(dir, 'state'),
};
let postgres, server, url, first;

const forewarn = (command, extraEnv = {}) =>
  runCli(command, { cwd: dir, env: { ...env, ...extraEnv } });

async function json(command) {
  const { stdout, stderr, code } = await forewarn(`${command} --json`);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

const refusal = (message) => ({ code: 1, stderr: expect.stringMatching(message) });

async function serve() {
  server = startCli(['serve', '--port', '0', '--data-dir', dataDir], { cwd: dir, env });
  const failed = text(server.stderr).then((stderr) => [`exited: ${stderr}`]);
  const [output] = await Promise.race([once(server.stdout, 'data'), failed]);
  expect(String(output)).toMatch(/listening on http:\/\/127\.0\.0\.1:/);
  url = /http\S+/.exec(output)![0];
}

async function stop(signal) {
  server.kill(signal);
  return (await once(server, 'exit'))[0];
}

async function api(path, body?) {
  const headers = {
    Authorization: `Bearer ${readFileSync(join(dataDir, 'token'), 'utf8').trim()}`,
  };
  const init = { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) };
  return (await fetch(`${url}/api/v1${path}`, init)).json();
}

const eventually = (check) => vi.waitFor(check, WAITING);

const experimentWhen = (id, expected) =>
  eventually(async () => {
    const experiment = await api(`/experiments/${id}`);
    expect(experiment, experiment.error).toMatchObject(expected);
    return experiment;
  });

/** Waits for an attempt at the experiment's train stage, and returns its worker's pid. */
async function trainer(id, expected) {
  const { stages } = await experimentWhen(id, {
    stages: [{}, {}, { status: 'running', ...expected }, {}],
  });
  return Number(stages[2].worker.split(':').at(-1));
}

beforeAll(async () => {
  if (env.DATABASE_URL) {
    postgres = await startScratchDatabase(env.DATABASE_URL);
    env.DATABASE_URL = postgres.url;
  }
  writeFileSync(join(dir, 'tiny.json'), JSON.stringify(TINY));
  const options = { seed: 1, incidents: 6, healthy: 1, stepSeconds: 5, services: 5 };
  await Promise.all([
    serve(),
    writeDataset(join(dir, 'shop'), { ...options, modalities: ['metrics'] }),
  ]);
});
afterAll(async () => {
  if (server.exitCode === null) await stop('SIGTERM');
  await postgres?.close();
  rmSync(dir, { recursive: true });
});

test('the data folder and the token are private', () => {
  expect(statSync(dataDir).mode & 0o777).toBe(0o700);
  expect(statSync(join(dataDir, 'token')).mode & 0o777).toBe(0o600);
});

test("serve refuses a folder in use, a port in use and someone else's folder", async () => {
  expect(await forewarn(`serve --port ${new URL(url).port} --data-dir data`)).toMatchObject(
    refusal(/data folder .* is in use/),
  );
  expect(await forewarn(`serve --port ${new URL(url).port} --data-dir other`)).toMatchObject(
    refusal(/port \d+ .* is in use/),
  );
  expect(readdirSync(dir)).not.toContain('other');
  expect(await forewarn('serve --port 0 --data-dir shop')).toMatchObject(
    refusal(/holds other files/),
  );
});

test('the local token is not sent to another address', async () => {
  const FOREWARN_URL = `${url}/elsewhere`;
  expect(await forewarn('model list', { FOREWARN_URL })).toMatchObject(
    refusal(/FOREWARN_TOKEN is not set/),
  );
});

test('a dataset goes through the queue to a promoted model, and back', async () => {
  expect(await json('dataset add shop shop')).toMatchObject({
    version: 1,
    cases: 7,
    incidents: 6,
  });
  first = await json('run shop --config tiny.json');
  expect(first).toMatchObject({
    status: 'succeeded',
    metrics: { validation: { cases: expect.any(Number) } },
  });
  const second = await json('run shop --config tiny.json --set alarm.persistSeconds=0');
  expect(second.stages.map((job) => [job.reused, job.attempt])).toEqual([
    [true, 1],
    [true, 1],
    [true, 1],
    [false, 1],
  ]);

  expect(await json(`model register m ${first.id}`)).toMatchObject({ version: 1, graphVersion: 1 });
  expect(await api('/models/m/versions', { experiment: second.id })).toMatchObject({
    version: 2,
    graphVersion: 1,
  });
  await json('model promote m 1 --expected-version 0');
  expect(await api('/models/m/promote', { version: 2, expectedVersion: 2 })).toMatchObject({
    status: 409,
  });
  await api('/models/m/promote', { version: 2, expectedVersion: 1, force: true, reason: 'test' });
  expect(await json('model rollback m --reason noisy')).toMatchObject({ productionVersion: 1 });
  expect((await forewarn('model history m')).stdout).toMatch(/rollback +2 +1 +admin +noisy/);

  const { file } = await json('model export m');
  const model = parseModelFile(readFileSync(join(dir, file)));
  expect(model.config).toEqual(first.config);
  expect((await api('/models/m/graphs/1')).edges).toEqual(model.graph.edges);
});

test('too few incidents fail the experiment once, with the reason; links upload as files', async () => {
  const metrics = readdirSync(join(dir, 'shop'), { recursive: true, encoding: 'utf8' }).find(
    (path) => path.endsWith('metrics.csv'),
  )!;
  mkdirSync(join(dir, 'few/a'), { recursive: true });
  linkSync(join(dir, 'shop', metrics), join(dir, 'few/a/metrics.csv'));
  symlinkSync('a/metrics.csv', join(dir, 'few/copy.txt'));
  expect(await forewarn('dataset add few few')).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/cannot train/),
  });
  const result = await forewarn('run few --json');
  expect(result).toMatchObject(refusal(/failed in preprocess: Training needs at least/));
  expect(JSON.parse(result.stdout).stages[0]).toMatchObject({ status: 'failed', attempt: 1 });
});

test('a stage whose artifact is damaged is run again', async () => {
  const { artifact } = first.stages[1];
  writeFileSync(join(dataDir, 'artifacts', artifact.slice(0, 2), artifact), 'damaged');
  expect(await api(`/artifacts/${artifact}`)).toMatchObject({
    status: 500,
    detail: expect.stringMatching(/corrupt/),
  });
  const { id } = await api('/experiments', {
    dataset: 'shop',
    config: { ...TINY, alarm: { clearSeconds: 0 } },
  });
  await experimentWhen(id, {
    status: 'succeeded',
    stages: [{ attempt: 1 }, { attempt: 2, artifact }, { attempt: 1 }, {}],
  });
});

test('a job shows progress, and fails with the cause if its workers keep dying', async () => {
  const { id } = await api('/experiments', { dataset: 'shop', config: ENDLESS });
  await trainer(id, { etaSeconds: expect.any(Number), progress: { loss: expect.any(Number) } });
  for (const attempt of [1, 2, 3, 4, 5]) process.kill(await trainer(id, { attempt }), 'SIGKILL');
  await experimentWhen(id, {
    status: 'failed',
    error: expect.stringMatching(/^train: gave up after 5 attempts: .*SIGKILL/),
  });
});

test('an experiment outlives a stop and a kill -9 of the server, whose workers go with it', async () => {
  const config = { ...TINY, training: { epochs: 3, windowsPerEpoch: 128 } };
  const { id } = await api('/experiments', { dataset: 'shop', config });
  await trainer(id, { attempt: 1 });
  expect(await stop('SIGTERM')).toBe(0);

  await serve();
  await trainer(id, { attempt: 2 });
  // The workers share the server's stderr, which closes only when all of them have exited.
  await Promise.all([once(server, 'close'), stop('SIGKILL')]);
  expect(await forewarn('model list')).toMatchObject(refusal(/no Forewarn server is running/));

  await serve();
  expect(await json(`watch ${id}`)).toMatchObject({ status: 'succeeded' });
  expect(await api('/models/m')).toMatchObject({ productionVersion: 1 });
});
