import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { InputError, TooLargeError } from '@forewarn/contracts';
import { zip } from '@forewarn/test/zip.ts';
import { Header } from 'tar';
import { describe, expect, onTestFinished, test } from 'vitest';
import { unpackArchive } from '../src/archive.ts';
import { unwrap } from '../src/wrapping-folder.ts';

function tarGz(entries) {
  const blocks = entries.flatMap(({ path, text = '', link }) => {
    const header = new Header({
      path,
      size: text.length,
      mode: 0,
      type: link ? 'SymbolicLink' : 'File',
      linkpath: link,
    });
    header.encode();
    return [header.block, Buffer.from(text), Buffer.alloc(-text.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

function unpack(bytes) {
  const dir = mkdtempSync(join(tmpdir(), 'forewarn-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, 'archive'), bytes);
  const files = unpackArchive(
    join(dir, 'archive'),
    join(dir, 'out'),
    {
      bytes: 10_000,
      entries: 5,
    },
    'Send another.',
  );
  return { dir, files };
}

describe.each([
  ['tar.gz', tarGz],
  ['zip', zip],
])('a %s', (_name, pack) => {
  const file = { path: 'a/metrics.csv', text: 'time,x\n' };

  test('unpacks without its hidden files', async () => {
    const { dir, files } = unpack(
      pack([file, { path: 'a/._metrics.csv' }, { path: '__MACOSX/a' }]),
    );
    expect(await files).toEqual([{ path: file.path, bytes: 7 }]);
    expect(readFileSync(join(dir, 'out', file.path), 'utf8')).toBe(file.text);
    expect(readdirSync(join(dir, 'out'), { recursive: true })).toHaveLength(2);
  });

  test.each([
    ['a path that leaves it', [{ path: '../escaped' }], InputError],
    ['a link', [{ path: 'a', link: '..' }, file], /is a link/],
    ['one path twice', [file, file], /twice/],
    ['too many entries', [...'abcdef'].map((path) => ({ path })), TooLargeError],
    ['too many bytes', [{ path: 'big', text: 'x'.repeat(10_001) }], TooLargeError],
  ])('with %s is refused', async (_case, entries, error) => {
    const { dir, files } = unpack(pack(entries));
    await expect(files).rejects.toThrow(error as any);
    expect(readdirSync(dir).toSorted()).toEqual(['archive', 'out']);
  });

  test('that is over a limit is refused before any file is written', async () => {
    for (const last of [
      [...'bcdef'].map((path) => ({ path })),
      [{ path: 'b', text: 'x'.repeat(10_001) }],
    ]) {
      const { dir, files } = unpack(pack([{ path: 'a' }, ...last]));
      await expect(files).rejects.toThrow(TooLargeError);
      expect(readdirSync(join(dir, 'out'))).toEqual([]);
    }
  });

  test('has all its wrong entries named at once', async () => {
    const { files } = unpack(pack([{ path: '../b' }, { path: 'c', link: '..' }, file, file]));
    await expect(files).rejects.toThrow(/outside.*\n.*link.*\n.*twice/);
  });

  test('keeps names that are not ASCII', async () => {
    const path = 'störung/障害.csv';
    expect(await unpack(pack([{ path }])).files).toEqual([{ path, bytes: 0 }]);
  });

  test('that is cut short is refused', async () => {
    await expect(unpack(pack([file]).subarray(0, -12)).files).rejects.toThrow(/not a whole/);
  });
});

test.each([
  ['nothing', Buffer.alloc(0)],
  ['a CSV', Buffer.from('time,x\n'.repeat(200))],
  ['a damaged zip', zip([{ path: 'a', text: 'x', crc: 1 }])],
])('%s is refused', async (_name, bytes) => {
  await expect(unpack(bytes).files).rejects.toThrow(/not a whole tar.gz or zip/);
});

test('each damaged file of a zip is named', async () => {
  const bytes = zip([...'ab'].map((path) => ({ path, text: 'x', crc: 1 })));
  await expect(unpack(bytes).files).rejects.toThrow(/"a" fails.*\n.*"b" fails/);
});

test.each([
  ['data', ['data/incidents.csv', 'data/a/metrics.csv']],
  ['data', ['data/carts_cpu/1/inject_time.txt', 'data/carts_cpu/1/data.csv']],
  ['data', ['README.md', 'LICENSE', 'data/incidents.csv', 'data/a/metrics.csv']],
  ['', ['incidents.csv', 'a/metrics.csv']],
  ['', ['incidents.csv', 'cases/a/metrics.csv']],
  ['', ['a/metrics.csv', 'ab/metrics.csv']],
  ['', ['carts_cpu/1/inject_time.txt', 'carts_cpu/1/data.csv']],
  ['', ['only-case/metrics.csv']],
])('the wrapping folder is "%s" for %j', (folder, paths) => {
  expect(unwrap(paths.map((path) => ({ path, bytes: 0 }))).folder).toBe(folder);
});
