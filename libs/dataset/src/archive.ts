import { createReadStream } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { InputError, TooLargeError, type Progress } from '@forewarn/contracts';
import { extract, type ReadEntry } from 'tar';
import yauzl from 'yauzl';

export interface UnpackedFile {
  /** With `/` between its parts. */
  path: string;
  bytes: number;
}

export interface ArchiveLimits {
  bytes: number;
  entries: number;
}

const MAX_PATH_DEPTH = 32;
const MAX_NAME_BYTES = 255;
const UNIX_TYPE_MASK = 0o170000;
const UNIX_FILE = 0o100000;

type Kind = 'file' | 'folder' | 'other';

/** Checks an entry before anything of it is written. Returns its path, or null to skip it. */
type Admit = (name: string, kind: Kind, bytes: number) => string | null;

function pathParts(name: string): string[] {
  const parts = name.split(/[/\\]/).filter((part) => part !== '' && part !== '.');
  if (/^([/\\]|[a-z]:)/i.test(name) || parts.includes('..'))
    throw new InputError(
      `the archive's entry "${name}" points outside it. Pack the dataset from inside its folder.`,
    );
  if (
    parts.length > MAX_PATH_DEPTH ||
    parts.some((part) => Buffer.byteLength(part) > MAX_NAME_BYTES)
  )
    throw new InputError(
      `the archive's entry "${name.slice(0, 80)}" is over the limit of ${MAX_PATH_DEPTH} folders ` +
        `deep or ${MAX_NAME_BYTES} bytes a name. Shorten its path.`,
    );
  return parts;
}

function admitter(limits: ArchiveLimits, files: Map<string, number>): Admit {
  const used = { bytes: 0, entries: 0 };
  return (name, kind, bytes) => {
    if (++used.entries > limits.entries)
      throw new TooLargeError(
        `the archive has over ${limits.entries} entries. Leave out some files.`,
      );
    if ((used.bytes += bytes) > limits.bytes)
      throw new TooLargeError(
        `the archive unpacks to over ${Math.floor(limits.bytes / 2 ** 20)} MiB, the most that ` +
          'the limit and the free disk allow. Free some space, or leave out some cases or files.',
      );
    const parts = pathParts(name);
    const hidden = parts.some((part) => part.startsWith('.') || part === '__MACOSX');
    if (kind === 'folder' || hidden) return null;
    if (kind === 'other')
      throw new InputError(
        `the archive's entry "${name}" is a link or a special file. Pack the file itself ` +
          '(tar --dereference --hard-dereference).',
      );
    const path = parts.join('/');
    if (files.has(path)) throw new InputError(`the archive holds "${path}" twice. Pack it once.`);
    files.set(path, bytes);
    return path;
  };
}

function unpackTar(file: string, cwd: string, admit: Admit): void {
  const kinds: Record<string, Kind> = { File: 'file', OldFile: 'file', Directory: 'folder' };
  extract({
    file,
    cwd,
    // In small synchronous steps, a refusal stops the unpacking at once and bounds its memory.
    sync: true,
    maxReadSize: 2 ** 16,
    strict: true,
    preserveOwner: false,
    noMtime: true,
    filter(name, header) {
      const entry = header as ReadEntry;
      const path = admit(name, kinds[entry.type] ?? 'other', entry.size);
      if (path !== null) Object.assign(entry, { path, mode: 0o600 });
      return path !== null;
    },
  });
}

function zipKind({ fileName, externalFileAttributes }: yauzl.Entry): Kind {
  if (fileName.endsWith('/')) return 'folder';
  const unixType = (externalFileAttributes >>> 16) & UNIX_TYPE_MASK;
  return unixType === 0 || unixType === UNIX_FILE ? 'file' : 'other';
}

/** yauzl checks an entry's size, but not its checksum. */
async function checksum(path: string): Promise<number> {
  let value = 0;
  for await (const chunk of createReadStream(path)) value = crc32(chunk, value);
  return value;
}

async function unpackZip(
  file: string,
  dir: string,
  admit: Admit,
  onProgress?: (progress: Progress) => void,
): Promise<void> {
  const zip = await yauzl.openPromise(file);
  for await (const entry of zip.eachEntry()) {
    const path = admit(entry.fileName, zipKind(entry), entry.uncompressedSize);
    if (path === null) continue;
    onProgress?.({ done: zip.entriesRead, total: zip.entryCount, message: path });
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), await zip.openReadStreamPromise(entry));
    if ((await checksum(join(dir, path))) !== entry.crc32)
      throw new Error(`"${path}" fails its checksum`);
  }
}

/**
 * Unpacks the files of a tar.gz or a zip into a new folder `dir`. Hidden files are left out.
 * `remedy` tells the user what to do about a damaged archive. Only a zip reports progress.
 */
export async function unpackArchive(
  file: string,
  dir: string,
  limits: ArchiveLimits,
  remedy: string,
  onProgress?: (progress: Progress) => void,
): Promise<UnpackedFile[]> {
  const files = new Map<string, number>();
  const isZip = String(await buffer(createReadStream(file, { end: 3 }))) === 'PK\x03\x04';
  await mkdir(dir);
  try {
    const admit = admitter(limits, files);
    await (isZip ? unpackZip(file, dir, admit, onProgress) : unpackTar(file, dir, admit));
  } catch (error) {
    if (error instanceof InputError) throw error;
    const cause = (error as Error).message.replaceAll(dir, '');
    throw new InputError(`what arrived is not a whole tar.gz or zip archive (${cause}). ${remedy}`);
  }
  return [...files].map(([path, bytes]) => ({ path, bytes }));
}
