import type { MessagePort } from 'node:worker_threads';
import { packError, type PackedError } from './errors.ts';

/** Tells the caller something while a call runs, even if the call never yields. */
export type Emit<Event> = (event: Event) => void;

export type Functions = Record<string, (input: never, emit: Emit<unknown>) => unknown>;

export interface Request {
  name: string;
  input: unknown;
  events: MessagePort | undefined;
}

export type Reply = { result: unknown } | { error: PackedError };

export type Exposed<F extends Functions> = ((request: Request) => Promise<Reply>) & {
  functions: F;
};

/** Makes the default export of a `*-thread.ts` file, whose `functions` a Thread can then call. */
export function expose<F extends Functions>(functions: F): Exposed<F> {
  async function answer({ name, input, events }: Request): Promise<Reply> {
    try {
      return {
        result: await functions[name]!(input as never, (event) => events?.postMessage(event)),
      };
    } catch (error) {
      return { error: packError(error) };
    }
  }
  return Object.assign(answer, { functions });
}
