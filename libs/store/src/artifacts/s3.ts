import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  NoSuchKey,
  NotFound,
  paginateListObjectsV2,
  S3,
  type S3ServiceException,
} from '@aws-sdk/client-s3';
import {
  loadConfig,
  NODE_REGION_CONFIG_FILE_OPTIONS,
  NODE_REGION_CONFIG_OPTIONS,
} from '@smithy/core/config';
import {
  DamagedArtifactError,
  putThroughDraft,
  SHA256,
  verified,
  type ArtifactStore,
} from './store.ts';

const PUT_RETRY_DELAYS_MS = [100, 400, 1600, 6400];

/** Credentials, region and endpoint come from the standard AWS_* variables and profiles. */
function connectS3(): S3 {
  const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3, AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  // The SDK's notice about its own future releases would break up the JSON lines on stderr.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  return new S3({
    region: loadConfig(
      {
        ...NODE_REGION_CONFIG_OPTIONS,
        environmentVariableSelector: () => AWS_REGION || AWS_DEFAULT_REGION || undefined,
        default: 'us-east-1',
      },
      NODE_REGION_CONFIG_FILE_OPTIONS,
    ),
    // Servers other than Amazon's seldom have a host name for each bucket.
    forcePathStyle: Boolean(AWS_ENDPOINT_URL || AWS_ENDPOINT_URL_S3),
    // The address is the checksum, and it is verified here.
    responseChecksumValidation: 'WHEN_REQUIRED',
    // It would warn on stderr of each put that it leaves to us to retry.
    logger: { debug() {}, info() {}, warn() {}, error() {} },
    requestHandler: { connectionTimeout: 10_000, socketTimeout: 60_000 },
  });
}

/** No reply, a busy or failing server, or a body that was cut off or damaged on its way. */
function isTransient({ name, $metadata }: Partial<S3ServiceException>): boolean {
  const status = $metadata?.httpStatusCode;
  if (!status || status >= 500 || [408, 429].includes(status)) return true;
  return ['RequestTimeout', 'IncompleteBody', 'BadDigest', 'OperationAborted'].includes(name!);
}

/** The SDK retries every request but one whose body is a stream, which it cannot read again. */
async function putFile(
  client: S3,
  Bucket: string,
  Key: string,
  file: string,
  sha256: string,
): Promise<void> {
  const ContentLength = (await stat(file)).size;
  const ChecksumSHA256 = Buffer.from(sha256, 'hex').toString('base64');
  for (const delayMs of [...PUT_RETRY_DELAYS_MS, null]) {
    const Body = createReadStream(file);
    try {
      await client.putObject({ Bucket, Key, Body, ContentLength, ChecksumSHA256 });
      return;
    } catch (error) {
      if (delayMs === null || !isTransient(error as Error)) throw error;
      await sleep(delayMs);
    } finally {
      Body.destroy();
    }
  }
}

/** Keeps artifacts as `s3://bucket/prefix/abcdef...`. Rejects if the bucket cannot be listed. */
export async function openS3Artifacts(url: URL, scratchDir: string): Promise<ArtifactStore> {
  const client = connectS3();
  const Bucket = url.hostname;
  const Prefix = `${decodeURIComponent(url.pathname)}/`.replaceAll(/\/+/g, '/').slice(1);
  const at = (sha256: string): { Bucket: string; Key: string } => ({
    Bucket,
    Key: Prefix + sha256,
  });
  await client.listObjectsV2({ Bucket, Prefix, MaxKeys: 1 });

  return {
    put: (content, bytes) =>
      putThroughDraft(scratchDir, content, bytes, (draft, sha256) =>
        putFile(client, Bucket, Prefix + sha256, draft, sha256),
      ),

    async *read(sha256) {
      const { Body } = await client.getObject(at(sha256)).catch((error: unknown) => {
        throw error instanceof NoSuchKey ? new DamagedArtifactError(sha256, 'missing') : error;
      });
      yield* verified(sha256, Body as Readable);
    },

    async *list() {
      for await (const page of paginateListObjectsV2({ client }, { Bucket, Prefix }))
        for (const { Key, Size, LastModified } of page.Contents ?? []) {
          const sha256 = Key!.slice(Prefix.length);
          if (SHA256.test(sha256)) yield { sha256, bytes: Size!, storedAt: LastModified! };
        }
    },

    async remove(sha256, storedBefore) {
      const head = await client
        .headObject(at(sha256))
        .catch((error: unknown) => (error instanceof NotFound ? null : Promise.reject(error)));
      if (!head || head.LastModified! >= storedBefore) return false;
      await client.deleteObject(at(sha256));
      return true;
    },
  };
}
