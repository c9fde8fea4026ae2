// What a real S3 server cannot be made to do on cue. artifacts.test.ts runs against a real one.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { folderWith } from '@forewarn/test/folders.ts';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openArtifacts } from '../src/index.ts';

/** A bucket that answers puts with `statuses` in turn, where 0 breaks the connection. */
async function openBucket(statuses: number[], env = {}) {
  const seen = { regions: new Set(), bodies: [] as Buffer[] };
  const endpoint = await serveHttp(async (request, response) => {
    seen.regions.add(request.headers.authorization!.split('/')[2]);
    if (request.method !== 'PUT') return response.end('<ListBucketResult></ListBucketResult>');
    const status = statuses.shift();
    if (!status) return response.destroy();
    seen.bodies.push(await buffer(request));
    response.writeHead(status).end();
  });
  const dir = folderWith({
    config: '[default]\n[profile paris]\nregion = eu-west-3\n',
    keys: '[paris]\naws_access_key_id = id\naws_secret_access_key = secret\n',
  });
  for (const [name, value] of Object.entries({
    AWS_ENDPOINT_URL: endpoint,
    AWS_ENDPOINT_URL_S3: endpoint,
    AWS_ACCESS_KEY_ID: 'id',
    AWS_SECRET_ACCESS_KEY: 'secret',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: join(dir, 'config'),
    AWS_SHARED_CREDENTIALS_FILE: join(dir, 'keys'),
    AWS_PROFILE: undefined,
    AWS_REGION: undefined,
    AWS_DEFAULT_REGION: undefined,
    ...env,
  }))
    vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return { seen, artifacts: await openArtifacts('s3://bucket/prefix', folderWith()) };
}

test('a put is sent again, whole, after a busy server and a broken connection', async () => {
  const { seen, artifacts } = await openBucket([503, 0, 200]);
  const content = randomBytes(300_000);
  await artifacts.put([content], content.length);
  expect(seen.bodies.map((body) => body.equals(content))).toEqual([true, true]);
});

test('a put that is forbidden is not sent again', async () => {
  const { seen, artifacts } = await openBucket([403, 200]);
  await expect(artifacts.put([Buffer.from('a')], 1)).rejects.toThrow();
  expect(seen.bodies).toHaveLength(1);
});

test.each([
  [{}, 'us-east-1'],
  [{ AWS_PROFILE: 'paris' }, 'eu-west-3'],
  [{ AWS_PROFILE: 'paris', AWS_DEFAULT_REGION: 'sa-east-1' }, 'sa-east-1'],
  [{ AWS_REGION: 'ap-south-1', AWS_DEFAULT_REGION: 'sa-east-1' }, 'ap-south-1'],
])('with %j, requests are signed for %s', async (env, region) => {
  expect((await openBucket([], env)).seen.regions).toEqual(new Set([region]));
});
