// Runs a command of a built Forewarn, and measures what it cost.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { CLI, type CliOptions } from '@forewarn/servers/cli.ts';

/** Makes a process write the resource usage of all its threads to descriptor 3 as it ends. */
const REPORT_USAGE = `data:text/javascript,import { writeSync } from 'node:fs';
  import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

export interface TimedRun {
  /** False if it was stopped at a limit. Its times are then infinite. */
  finished: boolean;
  /** How long it had run by then. */
  stoppedSeconds?: number;
  seconds: number;
  cpuSeconds: number;
  peakMegabytes: number;
  stdout: string;
}

/** A command that passes either is stopped. */
interface Limits {
  limitSeconds?: number;
  limitMegabytes?: number;
}

const CHECK_INTERVAL_MS = 250;

const megabytes = (kibibytes: number): number => (1024 * kibibytes) / 1e6;

/** Of a process that is still running, on Linux. */
const peakMegabytesOf = (pid: number): number =>
  megabytes(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]));

/** Throws the command's stderr if it fails. */
export async function timeCli(
  args: string[],
  { cli = CLI, limitSeconds = Infinity, limitMegabytes, ...options }: CliOptions & Limits = {},
): Promise<TimedRun> {
  const beganMs = performance.now();
  const child = spawn(process.execPath, ['--import', REPORT_USAGE, cli, ...args], {
    ...options,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const kill = (): void => void child.kill('SIGKILL');
  process.on('exit', kill);
  let peakAtLimit: number | undefined;
  const limit = setInterval(() => {
    const isLate = performance.now() - beganMs > 1000 * limitSeconds;
    if (!isLate && !(limitMegabytes && peakMegabytesOf(child.pid!) > limitMegabytes)) return;
    peakAtLimit ??= peakMegabytesOf(child.pid!);
    kill();
  }, CHECK_INTERVAL_MS);
  child.on('exit', () => clearInterval(limit));
  const read = (descriptor: number): Promise<string> => text(child.stdio[descriptor] as Readable);
  const [stdout, stderr, report, [code, signal]] = await Promise.all([
    read(1),
    read(2),
    read(3),
    once(child, 'exit'),
  ]);
  const seconds = (performance.now() - beganMs) / 1000;
  process.off('exit', kill);
  if (peakAtLimit !== undefined) {
    const never = { seconds: Infinity, cpuSeconds: Infinity };
    return {
      finished: false,
      stoppedSeconds: seconds,
      ...never,
      peakMegabytes: peakAtLimit,
      stdout,
    };
  }
  if (code !== 0) throw new Error(`${cli} ${args[0]} ended with ${code ?? signal}:\n${stderr}`);
  const { userCPUTime, systemCPUTime, maxRSS }: NodeJS.ResourceUsage = JSON.parse(report);
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6;
  return { finished: true, seconds, cpuSeconds, peakMegabytes: megabytes(maxRSS), stdout };
}
