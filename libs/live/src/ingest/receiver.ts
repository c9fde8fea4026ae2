import { ConflictError } from '@forewarn/contracts';
import { requireDiskSpace, type Database } from '@forewarn/store';
import { findMonitor } from '../monitors.ts';
import { measureBacklog, storeBatches, type NewBatch } from './batches.ts';
import { MAX_BODY_BYTES, tooLarge, type OtlpRequest, type Reduced } from './reduce.ts';
import { Reducer } from './reducer.ts';

const ADMISSION_LIFETIME_MS = 250;
const MAX_BATCHES_PER_COMMIT = 200;

export const RECEIVER_LIMITS = {
  /** Of the requests that this process has not answered yet. */
  heldBytes: 64 * 2 ** 20,
  /** Of a monitor's batches that no worker has taken in. */
  backlog: { batches: 20_000, bytes: 256 * 2 ** 20 },
};

/** The sender should try again later. */
export class OverloadedError extends Error {}

/** What decides whether a monitor takes a request. */
interface Admission {
  settledSeconds: number | null;
  isBehind: boolean;
}

/** Takes OTLP requests for any monitor. It shares nothing with other processes but the database. */
export class Receiver {
  readonly #reducer = new Reducer();
  readonly #admissions = new Map<string, Promise<Admission>>();
  #heldBytes = 0;
  #group: { batches: NewBatch[]; stored: Promise<void> } | undefined;
  #lastCommit: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly db: Database,
    /** On the disk that must keep its reserve. */
    private readonly dir: string,
    private readonly limits: typeof RECEIVER_LIMITS = RECEIVER_LIMITS,
  ) {}

  /** Resolves once what is accepted is durable. */
  async receive(
    monitor: string,
    request: OtlpRequest,
    chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  ): Promise<Pick<Reduced, 'rejected' | 'message'>> {
    const { settledSeconds, isBehind } = await this.#admission(monitor);
    if (isBehind)
      throw new OverloadedError(
        `monitor "${monitor}" has too much telemetry waiting to be scored. Check that a worker is running.`,
      );
    const parts: Uint8Array[] = [];
    let bytes = 0;
    try {
      for await (const chunk of chunks) {
        parts.push(chunk);
        bytes += chunk.length;
        this.#heldBytes += chunk.length;
        if (bytes > MAX_BODY_BYTES) throw tooLarge();
        if (this.#heldBytes > this.limits.heldBytes)
          throw new OverloadedError('telemetry is coming faster than this server can store it.');
      }
      const body = Buffer.concat(parts.splice(0));
      const reduced = await this.#reducer.reduce({ ...request, monitor, body, settledSeconds });
      await this.#store({ ...reduced, monitor });
      return reduced;
    } finally {
      this.#heldBytes -= bytes;
    }
  }

  #admission(monitor: string): Promise<Admission> {
    let admission = this.#admissions.get(monitor);
    if (admission) return admission;
    this.#admissions.set(monitor, (admission = this.#readAdmission(monitor)));
    const forget = (): void => void this.#admissions.delete(monitor);
    admission.then(() => setTimeout(forget, ADMISSION_LIFETIME_MS).unref(), forget);
    return admission;
  }

  async #readAdmission(monitor: string): Promise<Admission> {
    const { settings, settledUntil } = await findMonitor(this.db, monitor);
    if (settings.source.kind !== 'otlp')
      throw new ConflictError(`monitor "${monitor}" polls Prometheus. Send OTLP to another.`);
    await requireDiskSpace(this.dir, MAX_BODY_BYTES);
    const { batches, bytes } = await measureBacklog(this.db, monitor);
    const { backlog } = this.limits;
    return {
      settledSeconds: settledUntil && settledUntil.getTime() / 1000,
      isBehind: batches >= backlog.batches || bytes >= backlog.bytes,
    };
  }

  /** Those that come during one commit share the next, and so its fsync. */
  #store(batch: NewBatch): Promise<void> {
    if (!this.#group || this.#group.batches.length >= MAX_BATCHES_PER_COMMIT) {
      const batches: NewBatch[] = [];
      const stored = this.#lastCommit.then(() => {
        if (this.#group?.batches === batches) this.#group = undefined;
        return storeBatches(this.db, batches);
      });
      this.#lastCommit = stored.catch(() => {});
      this.#group = { batches, stored };
    }
    this.#group.batches.push(batch);
    return this.#group.stored;
  }
}
