// Each fault grows with its severity, which is 0 at the injection and 1 about when users are hurt.
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from './pool.ts';
import { MEMORY_LIMIT_BYTES, type Fault, type FaultKind } from './shop.ts';

/** No fault grows past this, however long it is left. */
const MAX_SEVERITY = 1.5;
const TICK_MS = 250;
const LEAK_LIMIT_BYTES = 64 * 2 ** 20;
const HOG_MS_PER_SECOND = 330;
const DELAY_MS = 220;
/** A caller retries an exception once, so users see about the square of this. */
const EXCEPTION_SHARE = 0.25;

/** The service is out of something, and refuses the request. */
export class OverloadError extends Error {}

interface Mechanism {
  tick?(severity: number): unknown;
  onRequest?(severity: number): unknown;
  undo?(): void;
}

const die = (): unknown => process.kill(process.pid, 'SIGKILL');

const MECHANISMS: Record<FaultKind, (pool: Pool) => Mechanism> = {
  'memory-leak'() {
    // Pages count towards the process's memory only once they are written to.
    let leak = Buffer.allocUnsafeSlow(LEAK_LIMIT_BYTES);
    let leaked = 0;
    return {
      tick(severity) {
        const upTo = Math.floor(Math.min(1, severity) * LEAK_LIMIT_BYTES);
        leak.fill(1, leaked, upTo);
        leaked = upTo;
      },
      onRequest() {
        if (leaked === LEAK_LIMIT_BYTES) throw new OverloadError('memory limit reached');
      },
      undo() {
        leak = Buffer.alloc(0);
        gc!();
      },
    };
  },

  // The process enforces its own limit, as the kernel would a container's.
  'out-of-memory'() {
    const freeBytes = MEMORY_LIMIT_BYTES - process.memoryUsage.rss();
    const leak = Buffer.allocUnsafeSlow(Math.ceil(MAX_SEVERITY * freeBytes));
    let leaked = 0;
    return {
      tick(severity) {
        const upTo = Math.floor(severity * freeBytes);
        leak.fill(1, leaked, upTo);
        leaked = upTo;
        if (process.memoryUsage.rss() >= MEMORY_LIMIT_BYTES) die();
      },
    };
  },

  kill: () => ({ tick: die }),

  'cpu-hog'() {
    let ticks = 0;
    return {
      tick(severity) {
        if (++ticks % (1000 / TICK_MS) !== 0) return;
        const untilMs = performance.now() + severity * HOG_MS_PER_SECOND;
        while (performance.now() < untilMs);
      },
    };
  },

  'growing-delay': () => ({ onRequest: (severity) => sleep(severity * DELAY_MS) }),

  'exhausted-pool'(pool) {
    let leaked = 0;
    return {
      tick(severity) {
        for (; leaked < Math.floor(severity * Pool.SIZE) && pool.used < Pool.SIZE; leaked++)
          void pool.acquire();
      },
      undo() {
        for (; leaked > 0; leaked--) pool.release();
      },
    };
  },

  exceptions: () => ({
    onRequest(severity) {
      if (Math.random() < severity * EXCEPTION_SHARE)
        throw new TypeError('cannot read the price of an undefined item');
    },
  }),
};

export interface ActiveFault {
  /** Does to one request what the fault does. */
  onRequest(): unknown;
  stop(): void;
}

export function startFault({ kind, rampSeconds }: Fault, pool: Pool): ActiveFault {
  const mechanism = MECHANISMS[kind](pool);
  const beganMs = performance.now();
  const severity = (): number =>
    Math.min(MAX_SEVERITY, (performance.now() - beganMs) / 1000 / rampSeconds);
  const timer = setInterval(() => mechanism.tick?.(severity()), TICK_MS);
  return {
    onRequest: () => mechanism.onRequest?.(severity()),
    stop() {
      clearInterval(timer);
      mechanism.undo?.();
    },
  };
}
