// Runs the PyTorch peer, a script that prints a line of JSON for each number of services.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { InputError } from '@forewarn/contracts';
import { z } from 'zod';
import type { Timing } from '../timing.ts';
import { DROPOUT, type Rates } from './workload.ts';

export interface Peer {
  python: string;
  script: string;
}

export const CONVOLUTIONS = ['conv1d', 'matmul'] as const;

/** Stops glibc from returning PyTorch's buffers to the system after every step. */
export const MALLOC_SETTINGS = {
  MALLOC_MMAP_THRESHOLD_: String(2 ** 30),
  MALLOC_TRIM_THRESHOLD_: String(2 ** 30),
};

const rate = z.object({ median: z.number(), cpu: z.number() });
const peerLine = z.object({ train: rate, infer32: rate, infer1: rate });

/** Returns PyTorch's version. */
export function checkPeer({ python, script }: Peer): string {
  if (!existsSync(script))
    throw new InputError(`There is no peer script at ${script}. Name it with --peer FILE.`);
  const { status, stdout } = spawnSync(python, ['-c', 'import torch; print(torch.__version__)'], {
    encoding: 'utf8',
  });
  if (status !== 0)
    throw new InputError(
      `${python} cannot import torch. Install PyTorch, or name a Python that has it with --python PATH.`,
    );
  return stdout.trim();
}

export function measurePeer(
  { python, script }: Peer,
  convolution: (typeof CONVOLUTIONS)[number],
  services: number[],
  { clock, seconds }: Timing,
): Rates[] {
  const options = [
    '--threads',
    1,
    '--conv',
    convolution,
    '--dropout',
    DROPOUT,
    '--seconds',
    seconds,
  ];
  const { status, stdout, stderr } = spawnSync(
    python,
    [script, ...options, '--services', ...services].map(String),
    {
      encoding: 'utf8',
      env: { ...process.env, ...MALLOC_SETTINGS },
    },
  );
  if (status !== 0) throw new InputError(`The peer ${script} failed:\n${stderr}`);
  return stdout
    .trim()
    .split('\n')
    .map((line) => {
      const { train, infer32, infer1 } = peerLine.parse(JSON.parse(line));
      return { train: train[clock], batched: infer32[clock], single: infer1[clock] };
    });
}
