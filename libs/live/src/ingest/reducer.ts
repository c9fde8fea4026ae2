import { TooLargeError } from '@forewarn/contracts';
import { Thread } from '@forewarn/threads';
import type reduceThread from './reduce-thread.ts';
import type { Order, Reduced } from './reduce.ts';

/** Reduces requests in a thread, so that the API's event loop stays free. */
export class Reducer {
  readonly #thread = new Thread<typeof reduceThread>('reduce-thread', {
    idleMs: Infinity,
    heapMebibytes: 768,
  });

  reduce(order: Order): Promise<Reduced> {
    return this.#thread.call('reduce', order).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new TooLargeError('the body takes too much memory to read. Send smaller batches.');
    });
  }
}
