import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { IncidentLabelRequest } from '@forewarn/contracts';
import { nowSeconds, startLoad, type Load } from './load.ts';
import { CALLS, ENTRY_SERVICE, FATAL_KINDS, type Fault, type ServiceName } from './shop.ts';

/** A fault that has not hurt users by this many times its ramp is taken away. */
const RAMPS_TO_FAIL = 2;
/** How long users suffer before the fault is taken away, as a share of its ramp. */
const RAMPS_AFTER_FAILURE = 0.1;
/** How long a dead service stays down, as a share of its fault's ramp. */
const RAMPS_DOWN = 0.25;
/** Long enough for a replaced process to answer its last request, and export it. */
const DRAIN_MS = 3000;

/** What happened, in Unix seconds. `failureSeconds` is the first breach of the SLO since the start. */
export interface Episode extends Fault {
  startSeconds: number;
  failureSeconds: number | undefined;
  /** When the process died, if it did. */
  crashSeconds: number | undefined;
  endSeconds: number;
}

const timeOf = (seconds: number): string => new Date(1000 * seconds).toISOString();

/** As Forewarn's API takes an incident. */
export const labelOf = (episode: Episode): IncidentLabelRequest => ({
  start: timeOf(episode.startSeconds),
  failure: episode.failureSeconds ? timeOf(episode.failureSeconds) : null,
  end: timeOf(episode.endSeconds),
  service: episode.service,
  fault: episode.kind,
});

export interface Testbed {
  load: Load;
  /**
   * Lets a fault grow until it has hurt users, and takes it away soon after, or when `hold` has ended.
   * A dead service is started again.
   */
  inject(fault: Fault, hold?: () => Promise<void>): Promise<Episode>;
  /** Replaces a service's process with a new one, and loses no request. */
  restart(service: ServiceName): Promise<void>;
  close(): Promise<void>;
}

async function stop(child: ChildProcess): Promise<void> {
  if (!child.connected) return;
  child.disconnect();
  await once(child, 'exit');
}

/** Starts the shop and its users on loopback. `env` holds the OTEL_EXPORTER_OTLP_ settings. */
export async function startTestbed(env: NodeJS.ProcessEnv): Promise<Testbed> {
  const children = new Map<ServiceName, ChildProcess>();
  const urls = new Map<ServiceName, string>();
  const calleesOf = (service: ServiceName): string[] =>
    CALLS[service].map((callee) => urls.get(callee)!);

  /** Starts a process, and sends the service's traffic to it once it listens. */
  async function start(service: ServiceName): Promise<void> {
    const child = fork(new URL('service.ts', import.meta.url), [service, ...calleesOf(service)], {
      env,
      // A small young generation keeps a healthy service's memory level.
      execArgv: ['--import=tsx', '--expose-gc', '--max-semi-space-size=2'],
    });
    const url = await new Promise<string>((resolve, reject) => {
      child.once('message', (message) => resolve(message as string));
      child.once('exit', (code) => reject(new Error(`${service} exited with code ${code}`)));
    });
    children.set(service, child);
    urls.set(service, url);
    for (const [caller, running] of children)
      if (running.connected) running.send(calleesOf(caller));
  }

  async function startWithCallees(service: ServiceName): Promise<void> {
    await Promise.all(CALLS[service].map(startWithCallees));
    await start(service);
  }

  await startWithCallees(ENTRY_SERVICE);
  const load = startLoad(() => urls.get(ENTRY_SERVICE)!);
  return {
    load,
    async inject(fault, hold = () => sleep(1000 * RAMPS_AFTER_FAILURE * fault.rampSeconds)) {
      const child = children.get(fault.service)!;
      const startSeconds = nowSeconds();
      const failure = (): number | undefined =>
        load.breachTimes.find((seconds) => seconds > startSeconds);
      let crashSeconds: number | undefined;
      child.send(fault);
      if (FATAL_KINDS.some((kind) => kind === fault.kind)) {
        await once(child, 'exit');
        crashSeconds = nowSeconds();
        await sleep(1000 * RAMPS_DOWN * fault.rampSeconds);
        await start(fault.service);
      } else {
        while (!failure() && nowSeconds() < startSeconds + RAMPS_TO_FAIL * fault.rampSeconds)
          await sleep(100);
        await hold();
        child.send('clear');
      }
      const endSeconds = nowSeconds();
      return { ...fault, startSeconds, failureSeconds: failure(), crashSeconds, endSeconds };
    },
    async restart(service) {
      const old = children.get(service)!;
      await start(service);
      await sleep(DRAIN_MS);
      await stop(old);
    },
    async close() {
      load.stop();
      await Promise.all([...children.values()].map(stop));
    },
  };
}
