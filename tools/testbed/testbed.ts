import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { IncidentLabelRequest } from '@forewarn/contracts';
import { nowSeconds, startLoad, type Load } from './load.ts';
import { CALLS, ENTRY_SERVICE, type Fault, type ServiceName } from './shop.ts';

/** A fault that has not hurt users by this many times its ramp is taken away. */
const RAMPS_TO_FAIL = 2;
/** How long users suffer before the fault is taken away, as a share of its ramp. */
const RAMPS_AFTER_FAILURE = 0.1;

/** What happened, in Unix seconds. `failureSeconds` is the first breach of the SLO since the start. */
export interface Episode extends Fault {
  startSeconds: number;
  failureSeconds: number | undefined;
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
  /** Lets a fault grow until it has hurt users, and takes it away. */
  inject(fault: Fault): Promise<Episode>;
  close(): Promise<void>;
}

/** Starts the shop and its users on loopback. `env` holds the OTEL_EXPORTER_OTLP_ settings. */
export async function startTestbed(env: NodeJS.ProcessEnv): Promise<Testbed> {
  const children = new Map<ServiceName, ChildProcess>();

  async function start(service: ServiceName): Promise<string> {
    const callees = await Promise.all(CALLS[service].map(start));
    const child = fork(new URL('service.ts', import.meta.url), [service, ...callees], {
      env,
      // A small young generation keeps a healthy service's memory level.
      execArgv: ['--import=tsx', '--expose-gc', '--max-semi-space-size=2'],
    });
    children.set(service, child);
    return new Promise((resolve, reject) => {
      child.once('message', (url) => resolve(url as string));
      child.once('exit', (code) => reject(new Error(`${service} exited with code ${code}`)));
    });
  }

  const load = startLoad(await start(ENTRY_SERVICE));
  return {
    load,
    async inject(fault) {
      const child = children.get(fault.service)!;
      const startSeconds = nowSeconds();
      const failure = (): number | undefined =>
        load.breachTimes.find((seconds) => seconds > startSeconds);
      child.send(fault);
      while (!failure() && nowSeconds() < startSeconds + RAMPS_TO_FAIL * fault.rampSeconds)
        await sleep(100);
      await sleep(1000 * RAMPS_AFTER_FAILURE * fault.rampSeconds);
      child.send('clear');
      return { ...fault, startSeconds, failureSeconds: failure(), endSeconds: nowSeconds() };
    },
    async close() {
      load.stop();
      const running = [...children.values()].filter((child) => child.connected);
      await Promise.all(running.map((child) => (child.disconnect(), once(child, 'exit'))));
    },
  };
}
