import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { InputError, TooLargeError, type Progress } from '@forewarn/contracts';
import { unpackArchive, unwrap } from '@forewarn/dataset';
import { discardDownload, downloadFile } from './download.ts';
import { writeNewFolder } from './new-folder.ts';
import { RETRY_DELAYS_MS } from './retry.ts';

const GIB = 2 ** 30;
const MAX_ARCHIVE_BYTES = 32 * GIB;
const MAX_UNPACKED_BYTES = 256 * GIB;
const MAX_ENTRIES = 100_000;

const NAMES = ['RE1', 'RE2', 'RE3'].flatMap((suite) =>
  ['OB', 'SS', 'TT'].map((system) => `${suite}-${system}`),
);

/** Second-hand: these were not read from the publisher's record. */
const KNOWN_MD5: Record<string, string> = {
  'RE1-OB': '47cce26ed24140e8974e68f9db2a5e9c',
  'RE1-SS': 'd2b15cbd3bb3cf6ec5f3cc65f7fac225',
  'RE1-TT': '48a26925ce47fd4bcfbedbae4f31475b',
};

export interface PullOptions {
  out?: string;
  /** The archive's URL on a mirror. */
  from?: string;
  /** Replaces the known checksum. */
  md5?: string;
  retryDelaysMs?: number[];
  onProgress?: (stage: 'download' | 'unpack', progress: Progress) => void;
}

export interface Pulled {
  name: string;
  dir: string;
  files: number;
  md5: string;
  /** False where there was no checksum to compare with. */
  verified: boolean;
}

function archiveUrl(name: string, mirror: string | undefined): URL {
  if (mirror === undefined)
    return new URL(`https://zenodo.org/records/14590730/files/${name}.zip?download=1`);
  const url = URL.parse(mirror);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new InputError("--from takes an archive's http or https URL, with no user or password.");
  return url;
}

async function md5Of(file: string): Promise<string> {
  const hash = createHash('md5');
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}

async function freeBytes(dir: string): Promise<number> {
  const { bavail, bsize } = await statfs(dir);
  return bavail * bsize;
}

/** Downloads one of RCAEval's archives, and unpacks it into a new dataset folder. */
export async function pullRcaEval(givenName: string, options: PullOptions): Promise<Pulled> {
  const name = givenName.toUpperCase();
  if (!NAMES.includes(name))
    throw new InputError(`there is no dataset "${givenName}". Choose from ${NAMES.join(', ')}.`);
  const { out = name, retryDelaysMs = RETRY_DELAYS_MS, onProgress } = options;
  const expectedMd5 = options.md5?.toLowerCase() ?? KNOWN_MD5[name];
  if (expectedMd5 !== undefined && !/^[\da-f]{32}$/.test(expectedMd5))
    throw new InputError('--md5 takes 32 hexadecimal digits.');
  const url = archiveUrl(name, options.from);
  const file = `${resolve(out)}.download`;

  const pulled = await writeNewFolder(out, async (scratchDir) => {
    const arrivedBytes = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    await downloadFile({
      url,
      file,
      maxBytes: Math.min(MAX_ARCHIVE_BYTES, arrivedBytes + (await freeBytes(scratchDir))),
      retryDelaysMs,
      onProgress: (progress) => onProgress?.('download', progress),
    });
    const md5 = await md5Of(file);
    if (expectedMd5 !== undefined && md5 !== expectedMd5) {
      await discardDownload(file);
      throw new InputError(
        `the download's MD5 is ${md5}, not ${expectedMd5}, so it was removed. Try again. If the ` +
          "archive's publisher lists another checksum, give that with --md5.",
      );
    }

    const dir = join(scratchDir, 'files');
    const limits = {
      bytes: Math.min(MAX_UNPACKED_BYTES, await freeBytes(scratchDir)),
      entries: MAX_ENTRIES,
    };
    const { folder, files } = await unpackArchive(
      file,
      dir,
      limits,
      'Try again, and check that the URL is that of the archive itself.',
      (progress) => onProgress?.('unpack', progress),
    ).then(unwrap, async (error: unknown) => {
      // An archive that only lacks room is kept, to spare a second download.
      if (!(error instanceof TooLargeError)) await discardDownload(file);
      throw error;
    });
    const verified = expectedMd5 !== undefined;
    return { name, dir: join(dir, folder), files: files.length, md5, verified };
  });
  await discardDownload(file);
  return pulled;
}
