import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { InputError, TooLargeError, type Progress } from '@forewarn/contracts';
import { Problems } from '@forewarn/telemetry';
import { extract, list, type ReadEntry } from 'tar';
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
const UTF8_FLAG = 0x800;
/** In small synchronous steps, a refusal stops the reading at once and bounds its memory. */
const TAR_READING = { sync: true, maxReadSize: 2 ** 16, strict: true } as const;

type Kind = 'file' | 'folder' | 'other';

/** Checks an entry before anything of it is written. Returns its path, or null to skip it. */
type Admit = (name: string, kind: Kind, bytes: number) => string | null;

/** What is wrong with an entry's path, to follow its name. */
function problemOf(name: string, parts: string[]): string | undefined {
  if (/^([/\\]|[a-z]:)/i.test(name) || parts.includes('..'))
    return 'points outside it. Pack the dataset from inside its folder.';
  if (
    parts.length > MAX_PATH_DEPTH ||
    parts.some((part) => Buffer.byteLength(part) > MAX_NAME_BYTES)
  )
    return `is over the limit of ${MAX_PATH_DEPTH} folders deep or ${MAX_NAME_BYTES} bytes a name. Shorten its path.`;
  return undefined;
}

function requireWithin(limits: ArchiveLimits, used: ArchiveLimits): void {
  if (used.entries > limits.entries)
    throw new TooLargeError(
      `the archive has over ${limits.entries} entries. Leave out some files.`,
    );
  if (used.bytes > limits.bytes)
    throw new TooLargeError(
      `the archive unpacks to over ${Math.floor(limits.bytes / 2 ** 20)} MiB, the most that ` +
        'the limit and the free disk allow. Free some space, or leave out some cases or files.',
    );
}

/** Reads only the entries' headers, which is far quicker than writing files until a limit is met. */
async function measure(file: string, isZip: boolean, limits: ArchiveLimits): Promise<void> {
  const used = { bytes: 0, entries: 0 };
  function count(bytes: number): void {
    used.entries++;
    used.bytes += bytes;
    requireWithin(limits, used);
  }
  if (!isZip) return list({ file, ...TAR_READING, onReadEntry: ({ size }) => count(size) });
  const zip = await yauzl.openPromise(file, { decodeStrings: false });
  for await (const entry of zip.eachEntry()) {
    requireWithin(limits, { bytes: 0, entries: zip.entryCount });
    count(entry.uncompressedSize);
  }
}

function admitter(files: Map<string, number>, problems: Problems): Admit {
  return (name, kind, bytes) => {
    const refuse = (problem: string): null => {
      problems.add(`the archive's entry "${name.slice(0, MAX_NAME_BYTES)}" ${problem}`);
      return null;
    };
    const parts = name.split(/[/\\]/).filter((part) => part !== '' && part !== '.');
    const problem = problemOf(name, parts);
    if (problem) return refuse(problem);
    const hidden = parts.some((part) => part.startsWith('.') || part === '__MACOSX');
    if (kind === 'folder' || hidden) return null;
    if (kind === 'other')
      return refuse(
        'is a link or a special file. Pack the file itself (tar --dereference --hard-dereference).',
      );
    const path = parts.join('/');
    if (files.has(path)) return refuse('is there twice. Pack it once.');
    files.set(path, bytes);
    return path;
  };
}

function unpackTar(file: string, cwd: string, admit: Admit): void {
  const kinds: Record<string, Kind> = { File: 'file', OldFile: 'file', Directory: 'folder' };
  extract({
    file,
    cwd,
    ...TAR_READING,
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

/** Many tools write UTF-8 names without the flag that says so, which means code page 437. */
function zipName({ generalPurposeBitFlag, fileNameRaw, extraFields }: yauzl.Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
}

function zipKind(name: string, { externalFileAttributes }: yauzl.Entry): Kind {
  if (name.endsWith('/')) return 'folder';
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
  onDamaged: (cause: string) => void,
  onProgress?: (progress: Progress) => void,
): Promise<void> {
  const zip = await yauzl.openPromise(file, { decodeStrings: false });
  for await (const entry of zip.eachEntry()) {
    const name = zipName(entry);
    const path = admit(name, zipKind(name, entry), entry.uncompressedSize);
    if (path === null) continue;
    onProgress?.({ done: zip.entriesRead, total: zip.entryCount, message: path });
    await mkdir(dirname(join(dir, path)), { recursive: true });
    try {
      await writeFile(join(dir, path), await zip.openReadStreamPromise(entry));
      if ((await checksum(join(dir, path))) !== entry.crc32)
        onDamaged(`"${path}" fails its checksum`);
    } catch (error) {
      // A full disk is no fault of this entry, and would fail the rest too.
      if ((error as NodeJS.ErrnoException).syscall) throw error;
      onDamaged(`"${path}": ${(error as Error).message}`);
    }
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
  const problems = new Problems();
  const damaged = (cause: string): void =>
    problems.add(`what arrived is not a whole tar.gz or zip archive (${cause}). ${remedy}`);
  try {
    await measure(file, isZip, limits);
    const admit = admitter(files, problems);
    await (isZip ? unpackZip(file, dir, admit, damaged, onProgress) : unpackTar(file, dir, admit));
  } catch (error) {
    if (error instanceof InputError) throw error;
    damaged((error as Error).message.replaceAll(dir, ''));
  }
  problems.throwIfAny();
  return [...files].map(([path, bytes]) => ({ path, bytes }));
}
