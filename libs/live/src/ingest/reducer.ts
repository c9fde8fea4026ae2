import { Worker } from 'node:worker_threads';
import { InputError, TooLargeError } from '@forewarn/contracts';
import { packageFile } from '@forewarn/store';
import type { Answer } from './reduce-thread.ts';
import type { Order, Reduced } from './reduce.ts';

const HEAP_MB = 768;

/** Reduces requests in a thread, started on first use, so that the API's event loop stays free. */
export class Reducer {
  #thread: Worker | undefined;
  readonly #waiting: { resolve(answer: Answer): void; reject(error: Error): void }[] = [];

  async reduce(order: Order): Promise<Reduced> {
    const thread = (this.#thread ??= this.#start());
    const answer = await new Promise<Answer>((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      thread.postMessage(order);
    });
    if ('key' in answer) return answer;
    throw new (answer.tooLarge ? TooLargeError : InputError)(answer.refusal);
  }

  #start(): Worker {
    const thread = new Worker(packageFile('dist/reduce-thread.js'), {
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    })
      .on('message', (answer: Answer) => this.#waiting.shift()!.resolve(answer))
      .on('error', (error: NodeJS.ErrnoException) => {
        this.#thread = undefined;
        // Its sender must not try again, while those behind it should.
        if (error.code === 'ERR_WORKER_OUT_OF_MEMORY')
          this.#waiting
            .shift()
            ?.reject(
              new TooLargeError('the body takes too much memory to read. Send smaller batches.'),
            );
        for (const { reject } of this.#waiting.splice(0)) reject(error);
      });
    thread.unref();
    return thread;
  }
}
