import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { pidOf, until } from '@forewarn/servers/deployment.ts';
import { check } from '../check.ts';
import { ended, smallConfig, training, withSite, type Mode, type Site } from '../modes.ts';

const MIB = 2 ** 20;

export async function pausedWorker({ deployment }: Site): Promise<void> {
  const { client } = deployment;
  const { id } = await client.submitExperiment({ dataset: 'shop', config: smallConfig(20) });
  const job = await training(deployment, id);
  const record = async (): Promise<object> => [
    await client.getExperiment(id),
    await client.getExperimentLog(id),
  ];

  process.kill(pidOf(job.worker!), 'SIGSTOP');
  const { status, stages } = await ended(() => client.getExperiment(id));
  const before = await record();
  process.kill(pidOf(job.worker!), 'SIGCONT');
  await until('the worker to wake', async () =>
    (await client.listWorkers()).some(({ name }) => name === job.worker),
  );
  await setTimeout(5000);
  check(
    status === 'succeeded' &&
      stages[2]!.worker !== job.worker &&
      isDeepStrictEqual(await record(), before),
    'a paused worker woke after its job was taken over, and changed nothing',
  );
}

/** The deployment lives on a small file system of its own, which is filled during training. */
export async function fullDisk(mode: Mode): Promise<void> {
  const parentDir = mkdtempSync(join(tmpdir(), 'forewarn-disk-'));
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=420m', 'tmpfs', parentDir]).status !== 0) {
    rmdirSync(parentDir);
    return console.log('SKIP  a full disk: mounting a small tmpfs needs root on Linux');
  }
  try {
    await withSite({ mode, workers: 1, parentDir }, async ({ deployment }) => {
      const { client } = deployment;
      const { id } = await client.submitExperiment({ dataset: 'shop', config: smallConfig(20) });
      await training(deployment, id);
      const { bavail, bsize } = statfsSync(parentDir);
      const filler = join(parentDir, 'filler');
      writeFileSync(filler, Buffer.alloc(bavail * bsize - 64 * MIB));
      const { status, error } = await ended(() => client.getExperiment(id));
      check(
        status === 'failed' && /disk is too full/.test(error!),
        `a full disk fails the job: "${error}"`,
      );
      rmSync(filler);
      await client.retryExperiment(id);
      const retried = await ended(() => client.getExperiment(id));
      check(retried.status === 'succeeded', `with space freed, the retry ${retried.status}`);
    });
  } finally {
    execFileSync('umount', ['--lazy', parentDir]);
    rmdirSync(parentDir);
  }
}
