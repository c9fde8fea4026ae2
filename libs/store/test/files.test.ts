import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { explainFullDisk, lockFolder } from '../src/index.ts';

function temporaryFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'forewarn-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

test('a folder has one holder at a time, however long its path', async () => {
  const dir = join(temporaryFolder(), 'long'.repeat(40));
  mkdirSync(dir);
  const lock = await lockFolder(dir);
  await expect(lockFolder(dir)).rejects.toThrow(/in use by another/);
  await lock.release();

  const race = await Promise.allSettled(Array.from({ length: 8 }, () => lockFolder(dir)));
  const winners = race.filter((entrant) => entrant.status === 'fulfilled');
  expect(winners.length).toBeLessThanOrEqual(1);
  await winners[0]?.value.release();
  await (await lockFolder(dir)).release();
});

test.each([
  [{ code: 'ENOSPC', message: 'write' }, 'the disk that holds /data is full'],
  [{ code: 'EDQUOT', path: '/data/lock/a' }, 'the disk that holds /data is full'],
  [{ code: 'ENOSPC', path: '/data/lock', dest: '/tmp/a' }, 'the disk that holds /tmp is full'],
  [{ message: 'could not extend file: No space left on device' }, 'holds /data is full'],
  [{ code: 'EACCES', message: 'permission denied' }, 'permission denied'],
])('the error %j is put as "%s"', (fields, message) => {
  expect(() => explainFullDisk('/data')(Object.assign(new Error(), fields))).toThrow(message);
});
